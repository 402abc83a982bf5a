local scratch = require("fuzz.scratch")

return require("fuzz.reader")({
  format = "ldac",
  options = { cols = { 1, 3, 2147483647 }, vocabulary = { { "ant", "bee", "cod" } } },
  samples = function()
    return { "2 0:1 2:3\n0\n# note\n3 1:0.5 0:2 1:1\n", ("0\n"):rep(256) .. "1 1:1\n" }
  end,
  words = require("fuzz.words")({ " 1:1", "1 0:1\n" }),
  also = require("fuzz.streamed"),
  again = function(X)
    local options = { cols = X.cols > 0 and X.cols or nil, vocabulary = X.names }
    return scratch.reloaded("again.ldac", X, options)
  end,
})
