-- The layouts are those of CmdStan 2.39 and RStan 2.32; scripts/validate/stan_csv.py runs Stan.
local files = require("support.files")
local fs = require("sgbl.native.fs")
local sgbl = require("sgbl")

local STAN = { format = "stan_csv" }
local HMC = "lp__,accept_stat__,stepsize__,mu\n"
local WARMUP, DRAWS = "-9,1,1,100\n-9,1,1,100\n", "-1,1,1,1\n-1,1,1,2\n"
local MARK = "# Adaptation terminated\n# Step size = 1\n# 0.5, 0.5\n"
local FIXED = "lp__,accept_stat__,mu\n0,0,1\n0,0,2\n"
local SAVED = "# method = sample (Default)\n#   num_warmup = 2\n#   save_warmup = true\n"

describe("Stan CSV has the draws 1 and 2", function()
  for what, text in pairs({
    ["from RStan"] = "# warmup=2\n# save_warmup=1\n" .. HMC .. WARMUP .. MARK .. DRAWS,
    ["above which RStan wrote warm-up unasked"] = "# save_warmup=0\n"
      .. HMC
      .. WARMUP
      .. MARK
      .. DRAWS,
    ["from RStan, thinned and unmarked"] = "# warmup=5\n# save_warmup=1\n# thin=3\n"
      .. HMC
      .. WARMUP
      .. DRAWS,
    ["from RStan's Fixed_param"] = "# warmup=1\n# save_warmup=1\n# sampler_t=Fixed_param\n"
      .. FIXED,
    ["from RStan's vb"] = "# output_samples=2\n# algorithm=meanfield\nlp__,mu\n0,9\n0,1\n0,2\n",
    ["with no warm-up saved"] = "# num_warmup = 2\n# save_warmup = 0 (Default)\n"
      .. HMC
      .. MARK
      .. DRAWS,
    ["from fixed_param"] = SAVED .. "#   algorithm = fixed_param\n" .. FIXED,
    ["from a model with no parameters"] = SAVED .. "#   algorithm = hmc (Default)\n" .. FIXED,
    ["from variational"] = "# method = variational\nlp__,mu\n# eta = 1\n0,9\n0,1\n0,2\n",
    ["from laplace"] = "# method = laplace\nlog_p__,log_q__,mu\n-1,-1,1\n-1,-1,2\n",
    ["from pathfinder"] = "# method = pathfinder\nlp_approx__,lp__,mu\n-1,-1,1\n-1,-1,2\n",
    ["after a spreadsheet"] = '# thin = 1,\n"lp__","mu"\n"-1", 1\n,\n-1,"2"\n',
  }) do
    it(what, function()
      local scratch <close> = files.scratch()
      assert.same({ 1, 2 }, sgbl.load(scratch.write("a.csv", text), STAN):get("mu"):totable())
    end)
  end

  it("from generate_quantities, which also ran on the warm-up of its fitted_params", function()
    local scratch <close> = files.scratch()
    scratch.write("fit.csv", SAVED .. HMC .. WARMUP .. MARK .. DRAWS)
    local settings = "# method = generate_quantities\n#   fitted_params = moved/fit.csv\n"
    local path = scratch.write("made.csv", settings .. "mu\n100\n100\n1\n2\n")
    assert.same({ 1, 2 }, sgbl.load(path, STAN):get("mu"):totable())
  end)
end)

describe("Stan CSV", function()
  it("gives an optimizer's last iterate", function()
    local scratch <close> = files.scratch()
    local text = "# method = optimize\n# save_iterations = true\nlp__,mu\n-9,9\n-1,2\n"
    local mode = sgbl.load(scratch.write("a.csv", text), STAN)
    assert.same({ "optimize", { 2 } }, { mode.method, mode:get("mu"):totable() })
  end)

  for message, text in pairs({
    ['method "log_prob" holds no draws'] = "# method = log_prob\nlp__,g_mu\n-1,2\n",
    ['method "diagnose" holds no draws'] = "# method = diagnose\n# Log probability=-1\n",
    ["diagnostic_file"] = "# diagnostic_file = d.csv\nlp__,a,b,p_a,p_b,g_a,g_b\n1,2,3,4,5,6,7\n",
    ["no draws after warm-up"] = SAVED .. HMC .. WARMUP,
    ["csv:2: expected 2 values, got 3"] = "a,b\n1,2,3\n",
  }) do
    it("is refused with: " .. message, function()
      local scratch <close> = files.scratch()
      scratch.refuses(message, "a.stan.csv", text)
    end)
  end
end)

describe("saving Stan CSV", function()
  local function save(path, chains, seed)
    local rng, matrices = sgbl.rng(seed or 1), {}
    for chain = 1, chains do
      matrices[chain] = rng:normal(3, 1)
    end
    sgbl.save(path, sgbl.draws(matrices), STAN)
  end

  local function listing(scratch)
    local names = fs.list(scratch.folder)
    table.sort(names)
    return table.concat(names, " ")
  end

  for _, ending in ipairs({ ".csv", ".csv.gz" }) do
    it("leaves only the chains of the last save as " .. ending, function()
      local scratch <close> = files.scratch()
      local path = scratch.folder .. "/a" .. ending
      for _, chains in ipairs({ 4, 2, 1, 3, 1 }) do
        save(path, chains)
        assert.equal(chains, #fs.list(scratch.folder))
        assert.equal(chains, sgbl.load(path, STAN).chains)
      end
    end)
  end

  it("neither removes nor replaces a chain's file that is from elsewhere", function()
    local scratch <close> = files.scratch()
    local path = scratch.folder .. "/a.csv"
    local theirs = scratch.write("a_3.csv", SAVED .. HMC .. MARK .. DRAWS)
    save(scratch.folder .. "/a_4.csv", 1)
    save(path, 2)
    assert.equal("a_1.csv a_2.csv a_3.csv a_4.csv", listing(scratch))
    assert.error_matches(function()
      save(path, 3, 2)
    end, "chain 3 would replace .*a_3.csv")
    assert.same({ 1, 2 }, sgbl.load(theirs, STAN):get("mu"):totable())
    assert.equal(2, sgbl.load(path, STAN).chains)
  end)

  it("keeps the levels of the fit, by which predictions match new rows", function()
    local scratch <close> = files.scratch()
    local rows = scratch.load("rows.csv", 'g,x,y\n"a,=1",1,1\nb,2,5\nc,4,2\nb,3,4\n')
    local options = { X = rows:columns({ "g", "x" }), y = rows:column("y"), intercept = true }
    local settings = { chains = 1, warmup = 20, draws = 5, seed = 1 }
    local draws =
      require("support.posteriors").sample(sgbl.models.linear_regression(options), settings)
    local loaded = scratch.round_trip("a.stan.csv", draws)
    assert.same({ "a,=1", "b", "c" }, loaded.fitted_on.levels.g)
    assert.same(draws.fitted_on, loaded.fitted_on)
  end)

  it("lets no load mix the chains of two saves", function()
    local scratch <close> = files.scratch()
    save(scratch.folder .. "/a.csv", 2, 1)
    save(scratch.folder .. "/b.csv", 2, 2)
    assert(os.rename(scratch.folder .. "/b_2.csv", scratch.folder .. "/a_2.csv"))
    assert.error_matches(function()
      sgbl.load(scratch.folder .. "/a.csv", STAN)
    end, "a_2.csv: it is from another run")
  end)
end)

describe("Stan CSV that was cut short is refused", function()
  it("in its warm-up, or inside its last number", function()
    local scratch <close> = files.scratch()
    local no_steps = "lp__,accept_stat__,mu\n-9,1,100\n"
    scratch.refuses("no draws after warm-up", "a.csv", SAVED .. no_steps, STAN)
    local cut = SAVED .. HMC .. WARMUP .. MARK .. "-1,1,1,1\n-1,1,1,2"
    scratch.refuses("a.csv:11: the file ends inside this row", "a.csv", cut, STAN)
    assert.equal(2, scratch.load("a.csv", cut .. "\n# Elapsed", STAN).count)
  end)
end)
