---Tells the checks of draws what a net's likelihood is of, in the units of the user's y.
local dist = require("sgbl.dist")
local evaluate = require("sgbl.net.evaluate")
local kind_of = require("sgbl.model.class").kind_of
local scaling = require("sgbl.net.scaling")
local supervised = require("sgbl.coding.supervised")

---@param net sgbl.Model
---@param data? sgbl.Supervised
return function(net, data)
  local kind = kind_of(net)
  local coded, plan = kind.encoding, kind.architecture
  kind.row_constant = coded.targets and -coded.targets.scale:log():mean() * plan.outputs
  kind.response = { levels = supervised.classes(coded.coding) }
  kind.uses_at = data
    and function(model, x, rows)
      local X, y = scaling.apply(data.X:take(rows), coded.inputs), data.y:take(rows):to("double")
      local outputs =
        evaluate.outputs("Draws:replicates", model, x:to(model.storage), X):to("double")
      local law
      if plan.output == "softmax" then
        law, y = dist.categorical_logit(outputs), y:flatten()
      else
        law = dist.normal(outputs, evaluate.noise_sd(model, x):as_column():t())
        y = y:reshape(outputs.rows, outputs.cols)
      end
      return { { law = law, method = "log_pdf", outcome = y, value = law:log_pdf(y) } }
    end
end
