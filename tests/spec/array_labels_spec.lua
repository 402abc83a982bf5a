local oracle = require("support.array_oracle")
local files = require("support.files")
local same, fails = oracle.same, oracle.fails

local function people()
  return sgbl.matrix({ { 31, 2 }, { 45.5, 1 }, { 0 / 0, 2 } }):set_labels({
    names = { "age", "smoker" },
    levels = { smoker = { "no", "yes" } },
    row_names = { "a", "b", "c" },
  })
end

describe("labels", function()
  it("follow rows through selection and conversion", function()
    local X = people()
    for rows, part in pairs({
      c_a = X[{ 3, 1 }],
      b_c = X:slice(2):to("sparse"),
      a_c = X:take(X:column("smoker"):eq("yes")):copy(),
      c_a_b = sgbl.concat({ X:slice(3), X:slice(1, 2) }),
    }) do
      assert.equal(rows, table.concat(part.row_names, "_"))
      assert.same({ "age", "smoker" }, part.names)
      assert.same({ "no", "yes" }, part:levels("smoker"))
    end
  end)

  it("follow columns", function()
    local X = people()
    same({ 2, 1, 2 }, X:column("smoker"))
    assert.same({ "no", "yes" }, X:column(2)[{ 1 }]:levels())
    assert.same({ "smoker", "age" }, X:columns({ "smoker", 1 }).names)
    assert.same({ "smoker" }, X:columns(X:codes():max({ over = "rows" }):eq(2)).names)
    assert.same(X.names, X:codes():mean({ over = "rows" }).row_names)
    assert.same(X.names, X:codes():t().row_names)
    assert.same(X.names, X[2].row_names)
    local wide = sgbl.concat({ sgbl.ones(3), X, X:column("smoker") }, { over = "columns" })
    assert.same({ "column1", "age", "smoker", "smoker_4" }, wide.names)
    assert.same({ "no", "yes" }, wide:levels(4))
  end)

  it("let several columns be compared with a level, whatever its code in each", function()
    local answers = sgbl.matrix({ { 2, 1, 1 }, { 1, 1, 1 }, { 0 / 0, 1, 1 } }):set_labels({
      names = { "a", "b", "c" },
      levels = { a = { "no", "yes" }, b = { "yes" }, c = { "no" } },
    })
    same({ { 1, 1, 0 }, { 0, 1, 0 }, { 0 / 0, 1, 0 } }, answers:eq("yes"))
    same({ { 0, 0, 1 }, { 1, 0, 1 }, { 0 / 0, 0, 1 } }, answers:ne("yes"))
    fails('did you mean "yes"?', answers.eq, answers, "Yes")
    fails("column 1 has none", answers.eq, people(), "yes")
    fails("column 1 has none", answers.eq, answers:codes(), "yes")
  end)

  it("give their codes as plain numbers on request", function()
    local X = people()
    assert.same({ names = X.names, row_names = X.row_names }, X:codes():labels())
    same({ 2, 1, 2 }, X:codes():column("smoker"))
    assert.same({ "no", "yes" }, X:levels("smoker"))
  end)

  it("keep the masks and how the file was read, also in a stored file", function()
    local X = sgbl.matrix({ { 10, 1 }, { 20, 1 } })
    X:set_labels({ names = { "x", "keep" }, masks = { keep = true }, row_names = { "a", "b" } })
    require("sgbl.array.labels").change(X, "reading", { missing = { "." } })
    X.reading.missing[1] = "changed"
    local scratch = files.scratch()
    finally(scratch.remove)
    local stored = scratch.round_trip("masks.npz", { X = X, keep = X:column("keep") })
    for _, part in ipairs({
      X[{ 1, 2 }],
      X:slice(1):copy(),
      X:columns({ "keep", "x" }),
      sgbl.concat({ X:slice(1, 1), X:slice(2) }),
      sgbl.concat({ X:column("x"), X:column("keep") }, { over = "columns" }),
      stored.X,
    }) do
      same({ 10, 20 }, part:column("x")[part:column("keep")])
      assert.same({ missing = { "." } }, part:column("x").reading)
    end
    same({ 10, 20 }, X:column("x")[stored.keep])
  end)

  it("cannot be changed from outside", function()
    local names = { "x" }
    local X = sgbl.zeros(1, 1):set_labels({ names = names })
    names[1], X.names[1], X:labels().names[1] = 1, 2, 3
    X:slice(1):set_labels({})
    assert.same({ names = { "x" } }, X:labels())
  end)

  it("are checked", function()
    local X = people()
    fails('no column is named "smokr"; did you mean "smoker"?', X.column, X, "smokr")
    fails('no level is named "Yes"; did you mean "yes"?', X.eq, X:column(2), "Yes")
    fails("expected 2 names, got 1", X.set_labels, X, { names = { "a" } })
    fails("as entry 2 of names, got 7", X.set_labels, X, { names = { "a", 7 } })
    fails("which is no column", X.set_labels, X, { levels = { a = {} } })
    fails("different column names", sgbl.concat, { X, X:columns({ 2, 1 }) })
  end)
end)

describe("printing", function()
  it("shows shape, names and levels", function()
    assert.equal(
      [[
3 x 2 matrix
      age  smoker
  a  31.0     yes
  b  45.5      no
  c   nan     yes
smoker: 1 no, 2 yes]],
      tostring(people())
    )
  end)

  it("never shows a small value as zero", function()
    local x = sgbl.vector({ 1000, 1e-9, -math.huge }, { storage = "float" })
    assert.equal("vector of 3 (float)\n   1000\n  1e-09\n   -inf", tostring(x))
  end)

  it("shows four digits of small values", function()
    assert.equal("vector of 1\n  0.001235", tostring(sgbl.vector({ 0.00123456 })))
    assert.equal("vector of 1\n  1.2346e-05", tostring(sgbl.vector({ 0.0000123456 })))
  end)

  it("keeps a long list of levels on one line", function()
    local levels = {}
    for code = 1, 500 do
      levels[code] = "county " .. code
    end
    local x = sgbl.ones(1):set_labels({ names = { "c" }, levels = { c = levels } })
    local legend = tostring(x):match("[^\n]*$")
    assert.matches("^c: 1 county 1, 2 county 2, .*, %.%.%. %(500 levels%)$", legend)
    assert.is_true(#legend <= 100)
  end)

  it("shows the corners of a large matrix within a screen", function()
    local text = tostring(sgbl.range(1e6):reshape(1000, 1000))
    local lines = 0
    for line in text:gmatch("[^\n]+") do
      lines = lines + 1
      assert.is_true(#line <= 100)
    end
    assert.equal(12, lines)
    assert.matches("^1000 x 1000 matrix\n +1 +2 .* %.%.%. .* 1000000$", text)
    assert.matches("sparse, 0 nonzero", tostring(sgbl.zeros(9, 2e9, { storage = "sparse" })))
  end)

  it("keeps labels from steering the terminal", function()
    local X = sgbl.zeros(1, 2):set_labels({ names = { "a\27[2J\n", ("é"):rep(30) } })
    assert.matches("a?[2J?  " .. ("é"):rep(17) .. "...\n", tostring(X), 1, true)
  end)
end)
