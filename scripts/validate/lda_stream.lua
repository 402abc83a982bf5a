-- Shows that streaming holds memory flat: fits copies of the AP corpus, ever more of them in one
-- file, and prints the peak memory of the process after each. Fails if it grows by over a quarter.
-- Usage: sgbl scripts/validate/lda_stream.lua DATA [COPIES...]
local fs = require("sgbl.native.fs")

local text = fs.read_text(assert(arg[1], "give the folder that holds ap/") .. "/ap/ap.dat")
local sizes = arg[2] and { table.unpack(arg, 2) } or { 15, 150 }

---@return number megabytes
local function peak_memory()
  local status <close> = assert(io.open("/proc/self/status"))
  return tonumber(status:read("a"):match("VmHWM:%s*(%d+)")) / 1024
end

local path = os.tmpname()
local _ <close> = setmetatable({}, {
  __close = function()
    os.remove(path)
  end,
})

print("documents   file (MB)   peak memory (MB)")
local peaks = {}
for index, copies in ipairs(sizes) do
  local file = assert(io.open(path, "wb"))
  for _ = 1, tonumber(copies) do
    assert(file:write(text))
  end
  assert(file:close())
  local corpus <close> = sgbl.corpus(path, { format = "ldac" })
  local lda = sgbl.models.lda({ topics = 10, words = corpus.cols, seed = 1 })
  lda:fit(corpus, { epochs = 1, local_iterations = 10, seed = 1 })
  lda:fit(corpus, { method = "vb", iterations = 1, local_iterations = 10, seed = 1 })
  peaks[index] = peak_memory()
  print(("%9d %11.0f %18.0f"):format(corpus.rows, copies * #text / 2 ^ 20, peaks[index]))
end
assert(peaks[#peaks] < 1.25 * peaks[1], "memory grew with the corpus")
