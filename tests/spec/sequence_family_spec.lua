-- The defaults of `fit` for a family of sequences, and the script that is built on them.
local files = require("support.files")
local program = require("support.program")
local scripts = require("support.model_scripts")

local sequences = sgbl.sequences

-- Random proteins, in which the last site repeats the first.
local function strings(count, sites)
  local codes = sgbl.rng(1):integer(2, 5, count, sites)
  codes:set_column(sites, codes:column(1))
  return sequences.decode(codes, { alphabet = "protein" })
end

local function new_rbm(family, kind)
  local options = { visible = family.cols, visible_units = "categorical", categories = 21 }
  return sgbl.rbm.new(sgbl.merge(options, { hidden = 2, hidden_units = kind, seed = 1 }))
end

describe("the fit of a family", function()
  local list = strings(30, 12)
  for copy = 1, 20 do
    list[30 + copy] = "WWWWWWWWWWWW"
  end
  local family = sequences.encode(list, { alphabet = "protein" })

  -- With no updates, the model has the frequencies of the rows as they are counted.
  local function share_of_w(rows, options)
    local rbm = new_rbm(rows)
    rbm:fit(rows, sgbl.merge({ iterations = 0, evaluate_every = false, seed = 1 }, options or {}))
    return rbm.visible_bias:slice(1, 21):softmax()[20]
  end

  it("counts close relatives once, unless it is given weights", function()
    assert.near(1 / 31, share_of_w(family), 0.01)
    assert.near(20 / 50, share_of_w(family, { row_weights = sgbl.ones(50) }), 0.03)
  end)

  it("counts in full the variants of a few sequences, and the rows of other tables", function()
    assert.near(20 / 30, share_of_w(family:slice(21, 50)), 0.05)
    assert.near(20 / 50, share_of_w(family:copy():set_labels({})), 0.03)
  end)

  it("tries penalties on whole clusters, and finds the best size between two trials", function()
    local rbm, codes = new_rbm(family, "drelu"), family:copy():set_labels({})
    local rows = codes:take(sgbl.range(0, 89) // 3 + 1)
    local found = { clusters = sequences.clusters(rows), weights = sequences.weights(rows) }
    -- In place of training, a model that is worse the further its penalty is from 0.1.
    local function train(_, trial, kept, plan)
      assert.near(24, sequences.weights(kept):sum(), 1.01)
      assert.same(
        { 1 / 3, 1 / 3 },
        { sequences.weights(kept):min(), sequences.weights(kept):max() }
      )
      local distance = math.log(plan.penalty.weight_decay / 0.1)
      trial.weights:fill(0)
      trial.visible_bias[1] = 30 + distance ^ 2
    end
    local chosen = { iterations = 400, method = "pcd", seed = 1 }
    local penalty =
      require("sgbl.rbm.family").choose_penalty("test", rbm, rows, found, chosen, train)
    assert.near(0.1, penalty.weight_decay, 1e-6)
  end)

  it("resumes from a checkpoint, bit for bit", function()
    local scratch <close> = files.scratch()
    local options =
      { iterations = 20, method = "pcd", gibbs_steps = 1, evaluate_every = false, seed = 1 }
    local whole, parts = new_rbm(family, "drelu"), new_rbm(family, "drelu")
    whole:fit(family, options)
    options.checkpoint = scratch.path("run.npz")
    local function is_in_first_half(iteration)
      return iteration < 10
    end
    new_rbm(family, "drelu"):fit(family, sgbl.merge(options, { on_step = is_in_first_half }))
    parts:fit(family, options)
    assert.same(whole.weights:totable(), parts.weights:totable())
  end)
end)

describe("scripts/protein.lua", function()
  local scratch

  local function result(name)
    return sgbl.load(scratch.path("results/protein" .. name))
  end

  setup(function()
    scratch = files.scratch()
    sgbl.save(scratch.path("family.fasta"), strings(300, 9), { alphabet = "protein" })
    local flags = "--hidden 4 --hidden-units binary --iterations 390 --reference sequence_2"
    scripts.output(scratch, "protein", "family.fasta --read 'alphabet = \"protein\"' " .. flags)
  end)

  teardown(function()
    scratch.remove()
  end)

  it("finds the pair that varies together, and gains on sequences held out", function()
    assert.same({ 1, 9 }, result("_contacts.csv")[1]:slice(1, 2):totable())
    local gain = result(".csv")[3]
    assert.is_true(gain[3] > 4 * gain[4])
    assert.equal(100, result("_samples.fasta").rows)
  end)

  it("gives true log-likelihoods", function()
    local codes = sequences.encode(strings(300, 9), { alphabet = "protein" })
    local exact = result(".npz").model:log_likelihood(codes, { method = "exact" })
    assert.near(0, (result("_rows.csv"):column("log_likelihood") - exact):norm("max"), 1e-6)
  end)

  it("scores the mutations of the reference as the model scores the mutants", function()
    local rbm, changes, own = result(".npz").model, result("_mutations.csv"), strings(300, 9)[2]
    assert.equal(9 * 20, changes.rows)
    local row = changes:column("mutation"):eq(own:sub(1, 1) .. "1W"):find()[1]
    local expected = sequences.score(rbm, "W" .. own:sub(2)) - sequences.score(rbm, own)
    assert.near(expected, changes:column("score")[row], 1e-9)
  end)

  it("applies its model to new sequences, and draws others with a unit held", function()
    local flags = "--load results/protein.npz --count 30 --hold 2=1"
    scripts.output(scratch, "protein", "family.fasta " .. flags)
    local fitted = result("_rows.csv"):column("log_likelihood")
    assert.same(fitted:totable(), result("_applied.csv"):column("log_likelihood"):totable())
    local expected = result(".npz").model:sample({ count = 30, hold = { [2] = 1 }, seed = 1 })
    local path = scratch.path("results/protein_applied_samples.fasta")
    assert.same(sequences.decode(expected), sequences.decode(sgbl.load(path)))
  end)

  it("refuses what does not fit, before any work", function()
    program.write_file(scratch.path("table.csv"), "a,b\n1,2\n")
    program.write_file(scratch.path("short.fasta"), ">a\nMKDE\n")
    local script = program.quote(program.absolute("scripts/protein.lua"))
    for words, message in pairs({
      ["table.csv"] = "table.csv is no alignment",
      ["short.fasta"] = "none can be held out",
      ["short.fasta --load results/protein.npz"] = "has 4 sites, but the model has 9",
      ["family.fasta --reference nobody"] = 'has the name or number "nobody"',
      ["family.fasta --hidden 3 --hold 4=1"] = "from 1 to 3",
    }) do
      local child =
        program.shell(('"$SGBL" %s %s'):format(script, words), { folder = scratch.folder })
      assert.equal(1, child.status)
      assert.matches(message, child.stderr, 1, true)
    end
  end)
end)
