---Draws as CmdStan writes them: one file for each chain, so "fit.csv" stands for "fit_1.csv", ...
local check = require("sgbl.check")

---@type sgbl.Format
return {
  patterns = { "%.stan%.csv$", "%.stan_%d+%.csv$" },
  load_options = { encoding = require("sgbl.files.values").encoding_option },
  load = function(path, options)
    return require("sgbl.draws.stan_csv.load")(path, options.encoding)
  end,
  save = function(path, draws)
    check.argument("sgbl.save", "value", draws, require("sgbl.draws.class").rule)
    require("sgbl.draws.stan_csv.save")(path, draws)
  end,
}
