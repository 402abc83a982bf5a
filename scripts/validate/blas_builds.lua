-- Usage: sgbl scripts/validate/blas_builds.lua FOLDER...
-- Each folder holds a build of libopenblas.so.0. Seeded work must give the same bits under it on
-- any number of threads, run after run, however many threads OpenMP is told to use.
local checksum = require("sgbl.native.checksum")

local REPEATS = 12

---Products on the pool's threads, in background workers, and on the main thread meanwhile.
---@return string
local function digest()
  local rng = sgbl.rng(1)
  local X, y = rng:normal(1000, 150), rng:bernoulli(0.5, 1000)
  local net = sgbl.models.mlp({ X = X, y = y + 1, hidden = { 300, 100 } })
  local mode = net:fit({ iterations = 10, batch_size = 500, seed = 1 })

  -- Many small products make the most of a race for OpenBLAS's buffers.
  local small, chains = sgbl.models.mlp({ X = X, y = y + 1, hidden = { 8, 8 } }), {}
  for chain = 1, 2 do
    chains[chain] = sgbl.mcmc.sgld(small, { step_size = 1e-5, batch_size = 4, seed = chain })
    sgbl.parallel.start(chains[chain], 10000)
  end
  local product = X:t() * X
  while sgbl.parallel.wait_any() do
    product = product:inverse()
  end
  sgbl.parallel.run(chains, 10000)

  local results, sums = { mode:predict(X), product, chains[1].position, chains[2].position }, {}
  for index, array in ipairs(results) do
    sums[index] = ("%08x"):format(checksum(array))
  end
  return table.concat(sums, " ")
end

---@param word string
---@return string
local function quote(word)
  return "'" .. word:gsub("'", "'\\''") .. "'"
end

if arg[1] == "--child" then
  local maps <close> = assert(io.open("/proc/self/maps"))
  local loaded = maps:read("a"):match("([^/\n]*)/libopenblas[^\n]*")
  assert(loaded == arg[2]:match("([^/]*)/*$"), "the loader took the build in " .. loaded)
  return print(digest())
end

assert(arg[1], "give the folders of the builds")
local is_right = true
for _, folder in ipairs(arg) do
  ---@param threads integer
  ---@return string
  local function run(threads)
    local format = "LD_LIBRARY_PATH=%s OMP_NUM_THREADS=%d %s --threads %d %s --child %s"
    local command =
      format:format(quote(folder), threads, quote(arg[-1]), threads, quote(arg[0]), quote(folder))
    local child <close> = assert(io.popen(command))
    return child:read("l") or "a failure"
  end
  local expected, wrong = run(1), 0
  assert(expected ~= "a failure", "the run on one thread failed")
  for repeat_number = 1, REPEATS do
    wrong = wrong + (run(2 + repeat_number % 3) == expected and 0 or 1)
  end
  print(("%s: %d of %d runs differ from %s"):format(folder, wrong, REPEATS, expected))
  is_right = is_right and wrong == 0
end
os.exit(is_right)
