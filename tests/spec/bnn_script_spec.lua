local files = require("support.files")
local program = require("support.program")
local scripts = require("support.model_scripts")
local sgbl = require("sgbl")

describe("scripts/bnn.lua", function()
  local folder

  setup(function()
    folder = files.scratch()
    local rng, rows = sgbl.rng(1), {}
    for i = 1, 200 do
      local size, town = 1000 + 50 * rng:normal(), i % 3 == 0 and "Lund" or "Bergen"
      local kind = (size > 1000) == (town == "Lund") and "owl" or "bat"
      rows[i] = { kind = kind, price = 3 * size + 20 * rng:normal(), size = size, town = town }
    end
    sgbl.save(folder.path("kinds.csv"), rows, { columns = { "kind", "size", "town" } })
    sgbl.save(folder.path("prices.csv"), rows, { columns = { "size", "price" } })
  end)

  teardown(function()
    folder.remove()
  end)

  local function run(flags)
    return scripts.run(folder, "bnn", "--hidden 10 " .. flags)
  end

  local function results(flags)
    local outcome = run(flags)
    assert.equal(0, outcome.status, outcome.stderr)
    return sgbl.load(folder.path("results/bnn.csv")), outcome
  end

  it("says that it generates data when it has no file", function()
    local scores, outcome = results("--iterations 600")
    assert.matches("generated", outcome.stdout)
    assert.is_true(scores:column("accuracy"):slice(1, 2):min() > 0.7)
    assert.equal("\137PNG", program.read_file(folder.path("results/bnn.png")):sub(1, 4))
  end)

  it("classifies text from text and numbers, and saves all that a prediction needs", function()
    local scores = results("kinds.csv --target kind --test kinds.csv --iterations 600")
    assert.is_true(scores:column("accuracy"):slice(1, 2):min() > 0.9)
    folder.write("new.csv", "town,size\nLund,1080\nBergen,1080\n")
    scripts.output(folder, "bnn", "new.csv --load results/bnn.npz")
    local classes = sgbl.load(folder.path("results/bnn_applied.csv")):column("class")
    assert.same({ "owl", "bat" }, { classes:levels()[classes[1]], classes:levels()[classes[2]] })
  end)

  it("scores a regression in the target's own units", function()
    local scores = results("prices.csv --regression --iterations 600")
    -- 40 rows give the noise to 11%.
    assert.near(20, scores:column("rmse")[2], 9)
    assert.near(math.log(20 * math.sqrt(2 * math.pi)) + 0.5, scores:column("log_loss")[2], 0.45)
    local rows = sgbl.load(folder.path("results/bnn_rows.csv"))
    local errors = rows:column("mean") - sgbl.load(folder.path("prices.csv")):column("price")
    local rmse = math.sqrt((errors:take(rows:column("held_out"):find()) ^ 2):mean())
    assert.near(scores:column("rmse")[2], rmse, 1e-3)
    assert.near(20, rows:column("sd"):median(), 9)
  end)

  it("is level with least squares on a small table, and calibrated", function()
    local rng = sgbl.rng(2)
    local X = rng:normal(1080, 8)
    local rows = sgbl.concat(
      { X, (50 * (X:column(1) + rng:normal(1080))):as_column() },
      { over = "columns" }
    )
    sgbl.save(folder.path("small.csv"), rows:slice(1, 80))
    sgbl.save(folder.path("large.csv"), rows:slice(81))
    scripts.output(folder, "bnn", "small.csv --test large.csv --regression --iterations 500")
    local scores = sgbl.load(folder.path("results/bnn.csv"))

    rows:set_column(9, 1)
    local y = sgbl.load(folder.path("small.csv")):column(9)
    local errors = rows:slice(81) * rows:slice(1, 80):least_squares(y)
      - sgbl.load(folder.path("large.csv")):column(9)
    local rmse = scores:column("rmse")
    assert.near(math.sqrt((errors ^ 2):mean()), rmse[3], 1e-3)
    -- Eight needless coefficients cost least squares 5%; the noise is known to 8%.
    assert.is_true(rmse[2] < 1.1 * rmse[3])
    assert.near(0.9, scores:column("coverage")[2], 0.1)
  end)

  it("names the classes of a column of TRUE and FALSE", function()
    folder.write("flags.csv", "size,sold\n" .. ("1,TRUE\n5,FALSE\n"):rep(4))
    results("flags.csv --test flags.csv --iterations 200")
    local rows = sgbl.load(folder.path("results/bnn_rows.csv"))
    assert.is_true(rows:column("probability_TRUE")[1] > rows:column("probability_TRUE")[2])
  end)

  it("takes images through convolutions", function()
    local y = sgbl.range(20) % 2
    sgbl.save(folder.path("images.bin"), { X = (200 * y):outer(sgbl.ones(3072)), y = y })
    local scores = results("images.bin --filters 1 --iterations 12")
    assert.equal(1, scores:column("accuracy"):slice(1, 2):min())
    scripts.output(folder, "bnn", "images.bin --load results/bnn.npz")
    local classes = sgbl.load(folder.path("results/bnn_applied.csv")):column("class")
    assert.same(y:totable(), classes:totable())
  end)

  it("names what is wrong with the data", function()
    assert.matches("use --regression", run("prices.csv").stderr, 1, true)
    assert.matches('no column "age"', run("prices.csv --target age").stderr)
    folder.write("other.csv", "kind,size,town\ncat,1,Lund\n")
    local stderr = run("kinds.csv --target kind --test other.csv").stderr
    assert.matches("row 1 is missing, or a class that the fit lacks", stderr)
    folder.write("holes.csv", "a,b\n1,2\n,1\n")
    assert.matches('column "a" has no finite value in row 2', run("holes.csv").stderr)
  end)
end)
