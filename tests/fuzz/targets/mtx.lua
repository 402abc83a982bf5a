local scratch = require("fuzz.scratch")

local BANNER = "%%MatrixMarket matrix "

return require("fuzz.reader")({
  format = "mtx",
  samples = function()
    return {
      BANNER .. "coordinate real general\n% note\n2 3 3\n1 1 0.5\n2 3 -1\n1 1 2\n",
      BANNER .. "coordinate pattern symmetric\n3 3 2\n2 1\n3 3\n",
      BANNER .. "coordinate integer skew-symmetric\n2 2 1\n2 1 7\n",
      BANNER .. "array real general\n2 2\n1\n2 3\n4\n",
      BANNER .. "array real symmetric\n2 2\n1\n2\n3\n",
      BANNER .. "array double skew-symmetric\n2 2\n1\n",
    }
  end,
  words = require("fuzz.words")({ "array", "pattern", "complex", "symmetric", "skew-", "1 1 1\n" }),
  again = function(X)
    return scratch.reloaded("again.mtx", X)
  end,
})
