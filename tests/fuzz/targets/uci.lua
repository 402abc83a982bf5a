local scratch = require("fuzz.scratch")

return require("fuzz.reader")({
  format = "uci",
  options = { vocabulary = { { "ant", "bee", "cod" } } },
  samples = function()
    return { "2\n3\n3\n1 1 2\n1 3 1\n2 2 4\n", "600\n3\n3\n256 1 1\n257 2 1\n600 3 1\n" }
  end,
  words = require("fuzz.words")({ "1 1 1\n" }),
  also = require("fuzz.streamed"),
  again = function(X)
    return scratch.reloaded("again.uci", X, { vocabulary = X.names })
  end,
})
