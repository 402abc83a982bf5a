local example_data = require("support.example_data")
local lfs = require("lfs")
local program = require("support.program")

describe("the scripts for the SSD paper", function()
  local folder

  setup(function()
    folder = program.scratch_folder()
    example_data(folder.path)
  end)

  teardown(function()
    local _ <close> = folder
  end)

  local function run(name, out, flags, env)
    local script = program.quote(program.absolute("scripts/" .. name .. ".lua"))
    local command = ("$SGBL %s --out %s %s"):format(script, out, flags)
    return program.shell(
      command,
      { folder = folder.path, env = env or { SGBL_DATA = folder.path } }
    )
  end

  local function results(name, out, flags)
    local outcome = run(name, out, flags)
    assert.equal(0, outcome.status, outcome.stderr)
    local stem = ("%s/%s/%s"):format(folder.path, out, name)
    assert.equal("\137PNG", program.read_file(stem .. ".png"):sub(1, 4))
    return sgbl.load(stem .. ".csv"), outcome
  end

  it("fig2 writes a row for each run's last update, with the exact likelihood", function()
    local X = results("fig2", "all", "--hidden 3,4 --iterations 12 --paper")
    local columns =
      { "hidden", "optimizer", "iteration", "seconds", "train_ll", "test_ll", "stderr" }
    assert.same(columns, X.names)
    assert.same({ "adagrad", "rmsprop", "sgd-0.01", "sgd-0.1", "ssd" }, X:levels("optimizer"))
    assert.equal(10, X:column("iteration"):eq(12):sum())

    local data =
      sgbl.datasets.mnist({ dir = folder.path .. "/mnist", binarize = "stochastic", seed = 1 })
    local rbm = sgbl.rbm.new({ visible = 784, hidden = 3, weight_sd = 0.1, seed = 1 })
    rbm:fit(data.train, { preset = "paper", iterations = 12, seed = 1 })
    assert.near(rbm:log_likelihood(data.test):mean(), X:column("test_ll")[2], 1e-9)
  end)

  it("fig2 resumes to the numbers of an unbroken run", function()
    local flags = "--hidden 3 --optimizers adagrad --paper --iterations "
    results("fig2", "broken", flags .. "10")
    local resumed, outcome = results("fig2", "broken", flags .. "30")
    assert.matches("holds 10 of 30", outcome.stderr)
    local whole = results("fig2", "whole", flags .. "30")
    assert.same(whole:column("test_ll"):totable(), resumed:column("test_ll"):totable())
  end)

  it("fig2 labels a run that diverges, and goes on", function()
    local code = [[
      package.path = "SCRIPTS/?.lua;" .. package.path
      require("lib.paper").OPTIMIZERS["sgd-0.1"].spec.learning_rate = 1e9
      arg = { "--hidden", "3", "--iterations", "10", "--optimizers", "sgd-0.1,ssd", "--out", "wild" }
      dofile("SCRIPTS/fig2.lua")]]
    local input = code:gsub("SCRIPTS", program.absolute("scripts"))
    local outcome = program.shell(
      "$SGBL -",
      { folder = folder.path, input = input, env = { SGBL_DATA = folder.path } }
    )
    assert.equal(0, outcome.status, outcome.stderr)
    assert.matches("sgd%-0.1 +2 +[%d.]+ +diverged", outcome.stdout)
    assert.matches("ssd +10 +[%d.]+ +%-%d+", outcome.stdout)
  end)

  it("fig2 says when it falls back to Fashion-MNIST, and how to get MNIST", function()
    local root = folder.path .. "/only-fashion"
    assert(lfs.mkdir(root))
    assert(lfs.link(folder.path .. "/fashion_mnist", root .. "/fashion_mnist", true))
    local flags = "--hidden 2 --optimizers ssd --iterations 1"
    local outcome = run("fig2", "fashion", flags, { SGBL_DATA = root, XDG_CACHE_HOME = root })
    assert.equal(0, outcome.status, outcome.stderr)
    assert.matches("uses Fashion%-MNIST.*datasets.download", outcome.stderr)
  end)

  it("fig2 keeps its numbers when gnuplot is missing", function()
    local env = { SGBL_DATA = folder.path, SGBL_GNUPLOT = folder.path .. "/absent" }
    local outcome = run("fig2", "blind", "--hidden 2 --optimizers ssd --iterations 1", env)
    assert.equal(1, outcome.status)
    assert.matches("gnuplot", outcome.stderr)
    assert.equal(1, sgbl.load(folder.path .. "/blind/fig2.csv").rows)
  end)

  it("refuse a wrong flag by name", function()
    for flags, cause in pairs({
      ["--hidden 25,x"] = "--hidden takes whole numbers",
      ["--optimizers ssd,adam"] = "not 'adam'",
      ["--data nowhere"] = "nowhere",
    }) do
      local outcome = run("fig2", "wrong", flags)
      assert.equal(1, outcome.status)
      assert.matches(cause, outcome.stderr, nil, true)
    end
  end)

  it("fig1 stays below the likelihood of the true model", function()
    local X = results("fig1", "one", "--hidden 2 --optimizers ssd --iterations 10")
    local scores = X:column("test_ll")
    assert.equal(6, #scores)
    for row = 1, 5, 2 do
      assert.is_true(scores[row] < scores[row + 1])
    end
  end)

  it("fig3 and fig4 use the models that fig2 kept", function()
    local flags = "--hidden 3 --optimizers ssd --iterations 10 --paper"
    local curve = results("fig2", "shared", flags)
    assert.equal(
      curve:column("train_ll")[1],
      results("fig3", "shared", flags):column("train_ll")[1]
    )

    local data =
      sgbl.datasets.mnist({ dir = folder.path .. "/mnist", binarize = "stochastic", seed = 1 })
    local rbm = sgbl.load(folder.path .. "/shared/runs/mnist-seed1-J3-ssd-10.npz")
    local total = 0
    for _, p in ipairs(rbm:transform(data.train):mean({ over = "rows" })) do
      total = total - p * math.log(p, 2) - (1 - p) * math.log(1 - p, 2)
    end
    assert.near(total, results("fig4", "shared", flags):column("entropy"):sum(), 1e-9)
  end)

  it("table1 with one layer gives that RBM's likelihood, and with two a finite bound", function()
    local flags = " --optimizers ssd --iterations 10"
    local exact = results("fig3", "table", "--hidden 3" .. flags):column("test_ll")[1]
    assert.near(
      exact,
      results("table1", "table", "--hidden 3" .. flags):column("test_bound")[1],
      1e-9
    )
    assert.is_true(results("table1", "table", "--hidden 3,2" .. flags):column("test_bound")[1] < 0)
  end)
end)
