-- Every way in which sgbl writes a file, by the name of the file. Each writes over 8 KiB, and the
-- same bytes each time, but for the date in a PDF.
local sgbl = require("sgbl")

local rng = sgbl.rng(1)
local X, counts, codes =
  rng:normal(400, 4), rng:poisson(2, 400, 12), rng:bernoulli(0.5, 300, 40) + 1
local pixels = rng:poisson(100, 3, 3072)

local writers = {}

for name, value in pairs({
  ["a.csv"] = X,
  ["a.csv.gz"] = X,
  ["a.tsv"] = X,
  ["a.txt"] = X,
  ["a.npy"] = X,
  ["a.npz"] = { X = X, Index = 0.5, index = "i", Z = 1 },
  ["a.json"] = { X = X, Index = 0.5, index = "i", Z = 1 },
  ["a.IDX"] = X,
  ["a.mtx"] = X,
  ["a.LIBSVM"] = { X = X, y = X:column(1) },
  ["a.bin"] = { X = pixels, y = sgbl.vector({ 1, 2, 3 }) },
  ["a.ldac"] = counts,
  ["a.uci"] = counts,
  ["a.stan.csv"] = sgbl.draws({ X }),
}) do
  writers[name] = function(path)
    sgbl.save(path, value)
  end
end

for _, name in ipairs({ "a.fasta", "a.a2m" }) do
  writers[name] = function(path)
    sgbl.save(path, codes, { alphabet = "dna" })
  end
end

for _, name in ipairs({ "a.png", "a.pdf", "a.svg" }) do
  writers[name] = function(path)
    local curves =
      { { x = X:column(1):slice(1, 9), y = X:column(2):slice(1, 9), label = "FIRST fit" } }
    sgbl.plot.scatter(curves, { file = path, title = "αβγ, and the quick brown fox", dpi = 100 })
  end
end

writers["live.svg"] = function(path)
  local live = sgbl.plot.live({ file = path })
  live:add(0.5, { b = 0.25, A = 1.5, a = 2.5, B = 3.5 })
  live:close()
end

return writers
