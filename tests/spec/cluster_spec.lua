local sent_values = require("support.sent_values")
local cluster = require("sgbl").cluster

describe("sgbl.cluster without a launcher", function()
  it("is one rank that has every shard, and has not loaded MPI", function()
    assert.same({ 0, 1, true }, { cluster.rank, cluster.size, cluster.is_root })
    local shards = {}
    for shard in cluster.shards(3) do
      table.insert(shards, shard)
      assert.equal(0, cluster.owner(shard, 3))
    end
    assert.same({ 1, 2, 3 }, shards)
    assert.is_nil(require("support.program").read_file("/proc/self/maps"):find("libmpi"))
  end)

  it("gives back every sort of value, bit for bit", function()
    for seed = 1, 200 do
      local value = sent_values.random(seed)
      assert.equal(sent_values.text(value), sent_values.text(cluster.broadcast(value)))
    end
  end)

  it("gives copies, which outlive their message", function()
    for _, length in ipairs({ 3, 20000 }) do
      local x = sgbl.ones(length)
      cluster.send(0, { x = x })
      x[1] = 5
      local y = cluster.receive().x
      collectgarbage()
      y[2] = 7
      assert.same({ length + 4, length + 6 }, { x:sum(), y:sum() })
    end
  end)

  it("keeps a mask a mask", function()
    local x = sgbl.vector({ 5, -6, 7 })
    assert.same({ 5, 7 }, x:take(cluster.broadcast(x:gt(0))):totable())
  end)

  it("takes messages by tag, and otherwise in order", function()
    for index, tag in ipairs({ 4, 9, 4 }) do
      cluster.send(0, index, { tag = tag })
    end
    cluster.barrier()
    assert.same({ 2, 0, 9 }, { cluster.receive({ tag = 9 }) })
    assert.is_nil(cluster.receive({ tag = 9, timeout = 0.001 }))
    assert.same({ 1, 0, 4 }, { cluster.receive() })
    assert.same({ 3, 0, 4 }, { cluster.receive({ from = 0, timeout = 0 }) })
  end)

  it("names the place of what cannot be sent, and stays usable", function()
    local ring = {}
    ring.next = ring
    for message, value in pairs({
      ["cannot send value.a.1: it is a function"] = { a = { print } },
      ["cannot send value.next: it contains itself"] = ring,
      ["cannot send value: one of its keys is a table"] = { [{}] = 1 },
      ["it is sgbl.Progress"] = sgbl.progress(1),
    }) do
      assert.error_matches(function()
        cluster.allgather(value)
      end, "^sgbl.cluster.allgather: .*" .. message)
    end
    assert.same({ 1 }, cluster.allgather(1))
  end)

  it("refuses what could never work", function()
    for message, call in pairs({
      ["no message can come"] = { cluster.receive },
      ["integer from 0 to 0 as rank, got 1"] = { cluster.send, 1, "x" },
      ["expected a value to send"] = { cluster.send, 0 },
      ["integer from 1 to 3 as shard, got 4"] = { cluster.owner, 4, 3 },
      ['table of them as value.a, got "x"'] = { cluster.allreduce, { a = "x" } },
    }) do
      assert.error_matches(function()
        call[1](table.unpack(call, 2))
      end, message)
    end
  end)
end)

describe("sgbl.parallel.wait_any with a timeout", function()
  it("gives nil while the worker runs, and the worker once it is done", function()
    local model = sgbl.models.logistic_regression({ X = { { 1 }, { -1 } }, y = { 1, 0 } })
    local slow, quick = sgbl.mcmc.nuts(model, { seed = 1 }), sgbl.mcmc.nuts(model, { seed = 2 })
    finally(sgbl.parallel.stop)
    sgbl.parallel.start(quick, 1)
    sgbl.parallel.start(slow, 1e15)
    assert.is_nil(sgbl.parallel.wait_any({ slow }, { timeout = 0 }))
    assert.is_nil(sgbl.parallel.wait_any({ slow }, { timeout = 0.01 }))
    assert.equal(quick, (sgbl.parallel.wait_any(nil, { timeout = 1e300 })))
  end)
end)
