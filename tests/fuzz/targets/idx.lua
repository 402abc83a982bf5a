-- IDX as sgbl.load reads it, and as the data sets do.
local native = require("sgbl.native.array_files")
local oracle = require("fuzz.oracle")
local scratch = require("fuzz.scratch")

local function idx(code, size, ...)
  local header = string.pack(">xxBB" .. ("I4"):rep(select("#", ...)), code, select("#", ...), ...)
  return header .. ("\x7f"):rep(size)
end

return require("fuzz.reader")({
  format = "idx",
  options = { storage = { "float" } },
  samples = function()
    return {
      idx(0x08, 3, 3),
      idx(0x08, 140, 2, 7, 10),
      idx(0x09, 2, 1, 2),
      idx(0x0b, 4, 2),
      idx(0x0c, 8, 2, 1),
      idx(0x0d, 4, 1, 1, 1),
      idx(0x0e, 16, 2),
      scratch.saved("seed.idx.gz", sgbl.zeros(2, 2)),
    }
  end,
  words = { "\0\0\0\0", "\0\0\0\1", "\x7f\xff\xff\xff", "\xff\xff\xff\xff" },
  also = function(path)
    for _, pixels in ipairs({ "gray", "threshold", "stochastic" }) do
      oracle.attempt(path, native.read_images, path, pixels, 1)
    end
  end,
  again = function(X, options)
    return scratch.reloaded("again.idx", X, { storage = options.storage })
  end,
})
