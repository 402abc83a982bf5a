local scratch = require("fuzz.scratch")

local function npy(type, order, shape, size)
  local header = ("{'descr': '%s', 'fortran_order': %s, 'shape': %s}"):format(type, order, shape)
  return "\x93NUMPY\1\0" .. string.pack("<s2", header) .. ("\1\2\0\0"):rep(size // 4)
end

return require("fuzz.reader")({
  format = "npy",
  samples = function()
    return {
      npy("<f8", "False", "()", 8),
      npy(">f4", "False", "(3,)", 12),
      npy("<f2", "True", "(2, 3)", 12),
      npy("<f16", "False", "(1, 1)", 16),
      npy("|b1", "True", "(2, 2, 3)", 12),
      npy("<i8", "False", "(2L, 1L)", 16),
      npy(">u2", "False", "(0, 5)", 0),
      scratch.saved("seed.npy.gz", sgbl.zeros(2, 2)),
      scratch.saved("seed.npy.gz", sgbl.zeros(140000)),
    }
  end,
  words = require("fuzz.words")({
    "True",
    "False",
    "<U3",
    "|O",
    "|i1",
    "<u8",
    "<c16",
    ", 1",
    ", 0",
  }),
  again = function(value)
    return type(value) == "number" and value or scratch.reloaded("again.npy", value)
  end,
})
