local files = require("support.files")
local program = require("support.program")
local scripts = require("support.model_scripts")

describe("scripts/rbm.lua", function()
  local scratch

  local function fit(columns, flags)
    sgbl.save(scratch.path("own.csv"), columns)
    local printed = scripts.output(scratch, "rbm", "own.csv --hidden 2 " .. flags)
    local scores = sgbl.load(scratch.path("results/rbm.csv"))
    return scores, sgbl.load(scratch.path("results/rbm_rows.csv")), printed
  end

  local function likelihoods(columns)
    sgbl.save(scratch.path("new.csv"), columns)
    scripts.output(scratch, "rbm", "new.csv --load results/rbm.npz")
    return sgbl.load(scratch.path("results/rbm_applied.csv")):column("log_likelihood"):exp()
  end

  setup(function()
    scratch = files.scratch()
  end)

  teardown(function()
    scratch.remove()
  end)

  it("says that it generates data, and beats independent columns on it", function()
    assert.matches("generated", (scripts.output(scratch, "rbm", "--hidden 4 --iterations 100")))
    local gain = sgbl.load(scratch.path("results/rbm.csv"))[3]
    assert.is_true(gain[3] > 4 * gain[4])
  end)

  it("gains most of the bit that a text and a number with two values share", function()
    local bits, words = sgbl.rng(1):bernoulli(0.5, 200) + 0, {}
    for row, bit in ipairs(bits) do
      words[row] = bit == 1 and "yes" or "no"
    end
    local scores, rows, printed = fit({ a = 3 + 4 * bits, b = words }, "--iterations 300")
    assert.matches("2 binary visible units", printed)
    local is_held_out = rows:column("held_out"):eq(1)
    local on, held_on = (bits:take(~is_held_out):sum() + 0.5) / 161, bits:take(is_held_out):mean()
    local baseline = 2 * (held_on * math.log(on) + (1 - held_on) * math.log(1 - on))
    assert.near(baseline, scores:column("test_ll")[1], 1e-12)
    assert.is_true(scores:column("test_ll")[3] > 0.8 * math.log(2))
    assert.near(
      1,
      likelihoods({ a = { 3, 3, 7, 7 }, b = { "no", "yes", "no", "yes" } }):sum(),
      1e-9
    )
    scratch.write("five.csv", "a,b\n5,no\n")
    scripts.assert_refused(scratch, "has 5 in column", "rbm", "five.csv --load results/rbm.npz")
  end)

  it("gives real numbers a density in their own units", function()
    local x = 100 + 20 * sgbl.rng(2):normal(100)
    local scores, rows = fit({ x = x }, "--iterations 50 --visible-sd 0.7")
    local is_held_out = rows:column("held_out"):eq(1)
    local train, test = x:take(~is_held_out), x:take(is_held_out)
    local baseline = sgbl.dist.normal(train:mean(), train:sd()):log_pdf(test):mean()
    assert.near(baseline, scores:column("test_ll")[1], 1e-12)
    assert.near(1, 2 * likelihoods({ x = sgbl.range(-100, 300, 2) }):sum(), 1e-6)
  end)

  it("turns correlated columns onto their axes, and still sums out a blank among them", function()
    local z = sgbl.rng(3):normal(150, 3)
    local a, b = z:column(1), z:column(1) + 0.5 * z:column(2)
    local c = b - z:column(3)
    c[7] = 0 / 0
    local _, rows, printed = fit({ a = a, b = b, c = c }, "--iterations 50")
    assert.matches("principal axes", printed)
    assert.near(b[7], rows:column("filled_c")[7], 0.5)

    local grid, lines = sgbl.range(-6, 6, 0.25), { "a,b,c", "0.5,,", ",,1" }
    for _, value in ipairs(grid) do
      lines[#lines + 1] = ("0.5,%g,"):format(value)
    end
    for _, value in ipairs(grid) do
      lines[#lines + 1] = ("0.5,0,%g"):format(value)
    end
    scratch.write("new.csv", table.concat(lines, "\n"))
    scripts.output(scratch, "rbm", "new.csv --load results/rbm.npz")
    local applied = sgbl.load(scratch.path("results/rbm_applied.csv"))
    local densities = applied:column("log_likelihood"):exp()
    local of_b, of_c = densities:slice(3, 2 + #grid), densities:slice(3 + #grid, 2 + 2 * #grid)
    assert.near(1, 0.25 * of_c:sum() / of_b[25], 1e-5)
    assert.near(1, 0.25 * of_b:sum() / densities[1], 1e-5)
    local mean = of_b:dot(grid) / of_b:sum()
    assert.near(mean, applied:column("filled_b")[1], 1e-5)
    assert.near(
      math.sqrt(of_b:dot((grid - mean) ^ 2) / of_b:sum()),
      applied:column("sd_b")[1],
      1e-5
    )
  end)

  it("links a label to real columns that lie on their axes", function()
    local function draw(rows, seed)
      local rng = sgbl.rng(seed)
      local z = rng:normal(rows, 3)
      local chances = 1 / (1 + (-1.2 * z:column(1)):exp())
      local label = rng:uniform(rows):lt(chances) + 0
      return { a = z:column(1) + z:column(2), b = z:column(2), c = z:column(3), y = label }, chances
    end
    local _, _, printed = fit(draw(300, 1), "--hidden 16")
    assert.matches("drelu hidden units.*principal axes", printed)
    local new, truth = draw(200, 2)
    new.y:fill(0 / 0)
    likelihoods(new)
    local applied = sgbl.load(scratch.path("results/rbm_applied.csv"))
    local chances = (1 - applied:column("filled_y") - applied:column("probability_y")):abs()
    -- Over data sets this is 0.07, with an sd of 0.012. The label's own frequency is off by 0.2.
    assert.is_true((chances - truth):abs():mean() < 0.12)
  end)

  it("cuts numbers into ranges if asked to", function()
    local columns = { size = 1.5 * sgbl.range(30), town = {} }
    for row = 1, 30 do
      columns.town[row] = ({ "Lund", "Cork", "Oslo" })[row % 3 + 1]
    end
    assert.matches("2 categorical", select(3, fit(columns, "--bins 3 --iterations 20")))
    local every_state = { size = {}, town = table.move(columns.town, 1, 9, 1, {}) }
    for row = 1, 9 do
      every_state.size[row] = ({ -50, 22, 50 })[(row + 2) // 3]
    end
    assert.near(1, likelihoods(every_state):sum(), 1e-9)
  end)

  it("takes a table as it is, keeps every row, and fills in its blanks", function()
    local lines, rng = { "id,name,land,town,gene,pay,car" }, sgbl.rng(1)
    for row = 1, 120 do
      local town, pay = ({ "Lund", "Cork", "Oslo" })[row % 3 + 1], math.exp(8 + 2 * rng:normal())
      local cells = { row, "p" .. row, "here", town, row % 3, pay, row % 2 == 0 and "yes" or "no" }
      cells[4 + row % 4] = row % 5 == 0 and "" or cells[4 + row % 4]
      lines[row + 1] = table.concat(cells, ",")
    end
    scratch.write("own.csv", table.concat(lines, "\n"))
    local printed = scripts.output(scratch, "rbm", "own.csv --hidden 3 --iterations 300")
    assert.matches("Left out as an id: id, name", printed)
    assert.matches("Left out as constant: land", printed)
    assert.matches("1 binary, 1 gaussian, 2 categorical", printed)
    local rows = sgbl.load(scratch.path("results/rbm_rows.csv"))
    assert.same(sgbl.range(120):totable(), rows:column("row"):totable())
    assert.same((sgbl.range(120) % 3):totable(), rows:column("filled_gene"):totable())
    assert.is_true(rows:column("filled_town"):take({ 20, 80 }):eq("Oslo"):all())
    assert.is_true(rows:column("probability_town")[20] < 1 and rows:column("sd_pay")[10] > 0)
    -- The mean of such pay is 22,000, and half of it is under 3,000.
    assert.near(8, math.log(rows:column("filled_pay")[10]), 1.5)

    -- The warped density, with the other columns summed out, adds up to 1.
    local sinhs, new = sgbl.range(-18, 18, 0.05), { "town,gene,car,pay" }
    local pays = (sinhs:exp() - (-sinhs):exp()) * 50
    for row, pay in ipairs(pays) do
      new[row + 1] = (",,,%.17g"):format(pay)
    end
    scratch.write("new.csv", table.concat(new, "\n"))
    scripts.output(scratch, "rbm", "new.csv --load results/rbm.npz")
    local densities =
      sgbl.load(scratch.path("results/rbm_applied.csv")):column("log_likelihood"):exp()
    assert.near(1, 0.05 * densities:dot((sinhs:exp() + (-sinhs):exp()) * 50), 0.01)
  end)

  it("keeps an id that is asked for, and points out an answer with two spellings", function()
    local columns = { id = 100 + sgbl.rng(1):permutation(30), car = {} }
    for row = 1, 30 do
      columns.car[row] = ({ "no", "yes", "Yes" })[row % 3 + 1]
    end
    sgbl.save(scratch.path("own.csv"), columns)
    local run = scripts.run(scratch, "rbm", "own.csv --columns id,car --hidden 1 --iterations 2")
    assert.matches('"car" has both "Yes" and "yes"', run.stderr)
    assert.matches("1 gaussian, 1 categorical", run.stdout)
  end)

  it("merges values only if there are more of them than bins", function()
    local path = package.path
    package.path = program.absolute("scripts") .. "/?.lua;" .. path
    local rbm_data = require("lib.rbm_data")
    package.path = path
    for seed = 1, 30 do
      local rng = sgbl.rng(seed)
      local values, bins = (3 * rng:normal(40) ^ 3):round():clamp(0, seed % 6 + 2), seed % 4 + 3
      local X = values:as_column():set_labels({ names = { "dose" } })
      local V = rbm_data.encode(X, (rbm_data.choose_coding(X, sgbl.range(30), bins))):codes()
      assert.equal(math.min(bins, #values:unique()), #V:unique())
    end
  end)

  it("cuts a column that is largely zero, and fills a skewed one by its mean and sd", function()
    local path = package.path
    package.path = program.absolute("scripts") .. "/?.lua;" .. path
    local rbm_data = require("lib.rbm_data")
    package.path = path
    local skewed = sgbl.rng(1):normal(200):exp()
    local X = sgbl.matrix({ skewed, sgbl.where(sgbl.range(200):le(120), 0, skewed) }):t():copy()
    X:set_labels({ names = { "wage", "claims" } })
    local rules = sgbl.messages.quietly(rbm_data.choose_coding, X, sgbl.range(200)).rules
    assert.is_true(#rules[2].edges > 1 and rules[2].edges[1] < skewed:slice(121):min())

    local rule, grid = rules[1], sgbl.linspace(-10, 10, 2001)
    local weights = sgbl.dist.normal(0, 1):log_pdf(grid):exp() * 0.01
    local values = rule.pivot
      + rule.width * sgbl.sinh(rule.center + rule.scale * (0.3 + 0.8 * grid))
    local mean, sd = rbm_data.decode(sgbl.vector({ 0.3 }), sgbl.vector({ 0.8 }), rule)
    assert.near(weights:dot(values), mean[1], 1e-8)
    assert.near(math.sqrt(weights:dot((values - mean[1]) ^ 2)), sd[1], 1e-8)
  end)

  it("draws a baseline that has not seen the validation rows", function()
    sgbl.save(scratch.path("noise.npy"), sgbl.rng(1):bernoulli(0.5, 60, 400) + 0)
    local watch = [[sgbl.plot.panels = function(panels)
      local curves = panels[1][2]
      print("gap " .. curves[3].y[1] - curves[2].y[1])
    end]]
    local script = program.quote(program.absolute("scripts/rbm.lua"))
    local command = "$SGBL -e %s %s noise.npy --hidden 1 --iterations 1"
    local child =
      program.shell(command:format(program.quote(watch), script), { folder = scratch.folder })
    -- An untrained RBM is independent columns. Seeing a row would gain 400 / 48 nats on it.
    assert.near(0, tonumber(child.stdout:match("gap (%S+)")), 2)
  end)
end)
