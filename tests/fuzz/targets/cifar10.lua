local scratch = require("fuzz.scratch")

return require("fuzz.reader")({
  format = "cifar10",
  options = { storage = { "float" } },
  samples = function()
    local image = "\3" .. ("\0\x80\xff"):rep(1024)
    local batch = { X = sgbl.zeros(2, 3072), y = { 0, 9 } }
    return { image, image:rep(2), scratch.saved("seed.bin.gz", batch) }
  end,
  words = { "\x1f\x8b\x08" },
})
