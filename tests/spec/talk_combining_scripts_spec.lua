local program = require("support.program")
local run = require("support.talk_script")

describe("the talk's scripts for the combiners", function()
  local function last_kl(results, method)
    local values = results[results:column("method"):eq(method)]:column("kl")
    return values[#values]
  end

  it("talk_logistic puts EP ahead on small shards, and resumes from its stored runs", function()
    local folder <close> = program.scratch_folder()
    local flags = "--paper --dimension 3 --rows 60 --shards 10 --draws 100 --reference-draws 4000"
    local results = run(folder.path, "talk_logistic", flags)
    assert.equal(1 + 10 * 4, results.rows)
    assert.is_true(last_kl(results, "EP") < last_kl(results, "consensus") / 10)

    local path = folder.path .. "/runs/talk_logistic-seed1-EP-10-workers.npz"
    local stored = sgbl.load(path)
    stored.result[4].kl = 123.5
    sgbl.save(path, stored)
    local again = run(folder.path, "talk_logistic", flags)
    assert.equal(123.5, last_kl(again, "EP"))
    assert.equal(last_kl(results, "Weierstrass"), last_kl(again, "Weierstrass"))
  end)

  it("talk_overlap shows EP at the exact posterior, and the combiners far from it", function()
    local folder <close> = program.scratch_folder()
    local results, outcome = run(folder.path, "talk_overlap", "--rows 400 --draws 100")
    assert.is_true(last_kl(results, "EP") < 0.01)
    assert.is_true(last_kl(results, "consensus") > 1)
    assert.matches("barely overlap", outcome.stderr)
  end)
end)
