-- Real mpirun jobs that succeed. Each costs a start-up, so each checks several things.
local mpi = require("support.mpi")
local program = require("support.program")

local PRELUDE = ("package.path = %q\n"):format(program.absolute("tests/?.lua"))
  .. [[
local cluster, values = sgbl.cluster, require("support.sent_values")
local rank, size = cluster.rank, cluster.size
local function same(expected, actual)
  expected, actual = values.text(expected), values.text(actual)
  if expected ~= actual then error(("expected %s, got %s"):format(expected, actual), 2) end
end
local function fails(text, ...)
  local succeeded, message = pcall(...)
  if succeeded or not message:find(text, 1, true) then error(tostring(message), 2) end
end
]]

local function assert_passes(ranks, source, options)
  local stdout = mpi.output(ranks, PRELUDE .. source .. '\nprint("passed")', options)
  assert.equal(("passed\n"):rep(ranks), stdout)
end

local MESSAGES = [[
  -- Both send first, and far more than any buffer holds.
  local other, x = 1 - rank, sgbl.range(1200000)
  cluster.send(other, x * (rank + 1))
  same(x * (other + 1), cluster.receive())

  for index = 1, 2000 do
    cluster.send(other, index % 500 == 0 and { index, x } or { index }, { tag = index % 2 })
  end
  cluster.barrier()
  for _, first in ipairs({ 2, 1 }) do
    for index = first, 2000, 2 do
      local value, sender, tag = cluster.receive({ tag = first % 2 })
      same({ index, other, first % 2 }, { value[1], sender, tag })
    end
  end
  same(nil, cluster.receive({ timeout = 0.01 }))
  cluster.barrier()

  -- A message arrives while its sender makes no call of sgbl.cluster.
  if rank == 1 then
    cluster.send(0, x)
    repeat os.execute("sleep 0.01") until io.open("received")
  else
    same(x, cluster.receive())
    io.open("received", "w"):close()
  end
  cluster.barrier()
  cluster.send(other, x) -- never taken, which must not hold up the end

  -- What a rank sends just before it ends is still delivered.
  if rank == 1 then
    cluster.send(0, -x, { tag = 5 })
  else
    fails("rank 1 has ended", cluster.receive, { from = 1, tag = 6 })
    same(-x, cluster.receive({ tag = 5 }))
  end
]]

describe("a job under mpirun", function()
  it("has collective calls that agree with plain arithmetic", function()
    -- With six ranks, one gets its replies through another.
    assert_passes(
      6,
      [[
      same({ 6, rank == 0 }, { size, cluster.is_root })
      local shards = {}
      for shard in cluster.shards(8) do
        table.insert(shards, shard)
        same(rank, cluster.owner(shard, 8))
      end
      same({ { 1, 7 }, { 2, 8 }, { 3 }, { 4 }, { 5 }, { 6 } }, cluster.allgather(shards))

      for round = 1, 5 do
        local all = {}
        for index = 1, size do all[index] = values.random({ round, index }) end
        same(all, cluster.allgather(all[rank + 1]))
        same(all[1], cluster.broadcast(all[rank + 1]))
        same(rank == 0 and all or nil, cluster.gather(all[rank + 1]))
      end

      -- Only in the order of the ranks is this sum 4.
      local term = ({ 1e16, 1, -1e16, 1, 1, 2 })[rank + 1]
      local sums = cluster.allreduce({ term, { sgbl.vector({ term, rank }) } })
      same({ 4.0, { sgbl.vector({ 4, 15 }) } }, sums)
      local least = cluster.allreduce({ rank, sgbl.vector({ -rank, rank }) }, "min")
      same({ 0, sgbl.vector({ -5, 0 }) }, least)
      local with_nan = rank == 3 and 0 / 0 or rank
      local most = cluster.allreduce({ with_nan, sgbl.vector({ with_nan, rank }) }, "max")
      assert(most[1] ~= most[1] and most[2][1] ~= most[2][1] and most[2][2] == 5)

      fails("value.x is a vector of 2 on rank 0 but a vector of 3 on rank 5",
        cluster.allreduce, { x = sgbl.ones(rank == 5 and 3 or 2) })
      fails("rank 0 called sgbl.cluster.gather, but rank 2 called sgbl.cluster.barrier",
        rank == 2 and cluster.barrier or cluster.gather, 1)
      fails("rank 4 called sgbl.cluster.allreduce (max)",
        cluster.allreduce, 1, rank == 4 and "max" or "sum")
      same(15, cluster.allreduce(rank))
    ]]
    )
  end)

  it("passes messages in order and without waiting, over shared memory", function()
    assert_passes(2, MESSAGES)
  end)

  it("does the same over TCP, as between hosts", function()
    assert_passes(2, MESSAGES, { env = { OMPI_MCA_btl = "self,tcp" } })
  end)

  it("shares out the cores, the screen and the log", function()
    local stdout, stderr = mpi.output(2, PRELUDE .. [[
      local cores = io.popen("env -u OMP_NUM_THREADS nproc"):read("n")
      same(math.max(1, cores // 2), sgbl.threads())
      same("1\n", io.popen(arg[-1] .. " -e 'print(sgbl.cluster.size)'"):read("a"))
      same(false, require("sgbl.native.runtime").is_terminal(1))
      sgbl.plot.lines({ 1, 2 }, { title = "from rank " .. rank })
      sgbl.plot.lines({ 1, 2 }, { file = rank .. ".txt" })
      assert(io.open(rank .. ".txt"))
      sgbl.rng()
      os.exit(0)
    ]], { env = { SGBL_THREADS = "" } })
    assert.matches("from rank 0", stdout)
    assert.not_matches("from rank 1", stdout)
    assert.matches("sgbl: sgbl.rng: using seed", stderr)
    assert.matches("sgbl: rank 1: sgbl.rng: using seed", stderr)
  end)

  it("runs in stock Lua", function()
    local folder = program.path:match("^(.*)/")
    local result = mpi.shell(
      2,
      [[
      asan=$(ldd "$SGBL" | awk '/libasan/ { print $3 }')
      $MPIRUN env LD_PRELOAD="$asan" lua5.4 -e 'print(require("sgbl").cluster.allreduce(21))'
    ]],
      { env = { LUA_CPATH_5_4 = folder .. "/?.so;;" } }
    )
    assert.same({ 0, "42\n42\n", "" }, { result.status, result.stdout, result.stderr })
  end)

  it("runs once and says so without the plug-in, and finds it under a prefix", function()
    local prefix <close> = program.scratch_folder()
    local options = { folder = prefix.path }
    local job = "$MPIRUN bin/sgbl --threads 3 -e 'print(sgbl.cluster.size, sgbl.threads())'"
    local alone = mpi.shell(2, 'mkdir -p bin lib/sgbl && cp "$SGBL" bin && ' .. job, options)
    assert.same({ 0, "1\t3\n" }, { alone.status, alone.stdout })
    assert.matches("^sgbl: warning: this build has no MPI [^\n]*\n$", alone.stderr)

    local installed = mpi.shell(2, 'cp "${SGBL}_mpi.so" lib/sgbl && ' .. job, options)
    assert.same({ 0, "2\t3\n2\t3\n" }, { installed.status, installed.stdout })
  end)
end)
