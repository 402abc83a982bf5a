local scratch = require("fuzz.scratch")

return require("fuzz.reader")({
  format = "libsvm",
  options = { encoding = { "UTF-16" }, cols = { 1, 4, 2147483647 }, zero_based = { true, false } },
  samples = function()
    return { "+1 1:0.5 3:2\n-1\n", "# note\n2.5 4:1e-3 0:1 # more\n1 qid:3 2:1\n" }
  end,
  words = require("fuzz.words")({ " 1:1", "qid:" }),
  again = function(data)
    local cols = data.X.cols > 0 and data.X.cols or nil
    return scratch.reloaded("again.libsvm", data, { cols = cols })
  end,
})
