-- The prompt on a pipe, and its parts. tests/c/terminal_test.c has it on a terminal.
local complete = require("sgbl.prompt.complete")
local display = require("sgbl.prompt.display")
local keep_locals = require("sgbl.prompt.locals")
local program = require("support.program")

local function output_of(input)
  local result = program.run({}, { input = input })
  assert.same({ 0, "" }, { result.status, result.stderr })
  return result.stdout
end

describe("the prompt on a pipe", function()
  it("prints values and nothing else", function()
    local input = "1 + 1\n\n-- note\n10; -- quiet\nans\nx = 2; x + 1\nnil, 'a'\nprint(5)\r\n"
    assert.equal("2\n10\n3\nnil\ta\n5\n", output_of(input))
  end)

  it("does not take a semicolon inside a block for the end of the line", function()
    assert.equal("1\n2\n", output_of("for i = 1, 2 do x = i; print(x) end"))
  end)

  it("shares a top-level local with the functions that use it", function()
    assert.equal("2\n", output_of("local n = 0; local function up() n = n + 1 end\nup() up()\nn"))
  end)

  it("joins lines that belong together", function()
    local input = "x = ('ab')\n  :rep(2)\n  .. [[\n?c]]\nx\n1 +\n2\n  - 5\n-4\n.5"
    assert.equal("abab?c\n-2\n-4\n0.5\n", output_of(input))
  end)

  it("takes a long table, and counts lines beyond it", function()
    local input = "t = {\n" .. ("{ 1, 2 },\n"):rep(20000) .. "}\n#t\nerror('here')"
    local result = program.run({}, { input = input })
    assert.same({ "20000\n", "error: stdin+20000:4: here\n" }, { result.stdout, result.stderr })
  end)

  it("goes on working when a variable hides one of Lua's own", function()
    local input = "local table, type = 1, 2\nprint = 3\n{ table, type, print }"
    assert.equal("{ 1, 2, 3 }\n", output_of(input))
  end)

  it("stops at the first error, names its line and fails", function()
    local result = program.run({}, { input = "1\n\nsgbl.rng('a')\n2" })
    assert.same({ 1, "1\n" }, { result.status, result.stdout })
    assert.matches("^error: stdin:3: sgbl.rng: expected[^\n\27]*\n$", result.stderr)
    assert.equal(1, program.run({}, { input = "if true then" }).status)
    assert.equal(1, program.run({}, { input = "!exit 3" }).status)
  end)

  it("goes on after an error with -i, and still fails", function()
    local input = "function f() error('x') end\nf()\n1 + * 2\n'abc\n"
      .. "setmetatable({}, { __tostring = error })\n7"
    local result = program.run({ "-i" }, { input = input })
    assert.same({ 1, "7\n" }, { result.status, result.stdout })
    assert.matches("stdin:1: in function 'f'\n\tstdin:2: at the prompt\n", result.stderr)
    assert.matches("stdin:3: unexpected symbol near '%*'.*unfinished string", result.stderr)
  end)

  it("hints at the name or the syntax that was meant", function()
    local hints = {
      { "zeros(3)", "try sgbl.zeros" },
      { "sgbl.linspce(0, 1, 3)", "try sgbl.linspace" },
      { "sgbl.median(X)", "try Array:median or sgbl.combine.median" },
      { "describe(X)", "try A:summary()" },
      { "age:mean()", 'try X:column("age")' },
      { "len(X)", "try #x" },
      { "sgbl.zeros(2, k=1)", "options go in a table, as in f(x, { k = ... })" },
      { "total += 1", "Lua has no +=; write total = total + ..." },
      { "X$age", 'a column is X:column("age"), and a field X.age' },
      { "sgbl.models.regression(outcome ~ age)", 'a formula goes in quotes, as in "y ~ x"' },
      { "total <- 3", "Lua assigns by =, and reads <- as < -" },
      { "X:mean?", "help is ?X:mean" },
      { "X.shape[0]", "indices start at 1" },
      { "X.names.shape", "only arrays have .shape; a list has #x, and sgbl.matrix(x) is an array" },
      { "sgbl.plot(X)", "sgbl.plot is a module; ?plot lists its functions" },
      { "X[1, 1]", "an element is A[i][j], and a column A:column(j)" },
      { "X[1:2]", "rows are A:slice(first, last), and a column A:column(j)" },
      { "X != X", "Lua writes != as ~=, and arrays have a:ne(b)" },
      { "X @ X", "the matrix product is A * B" },
      { "y = [1, 2]", "lists have braces, as in sgbl.vector{ 1, 2 }" },
      { "qqqqqq()" },
      { "error('x')" },
      { "print('a ** b' 3)" },
    }
    local lines, expected, given =
      { 'X = sgbl.ones(2, 1):set_labels({ names = { "age" } })' }, {}, {}
    for position, case in ipairs(hints) do
      lines[position + 1], expected[position] = case[1], case[2]
    end
    local errors = program.run({ "-i" }, { input = table.concat(lines, "\n") }).stderr
    for hint in errors:gmatch("\nhint: ([^\n]*)") do
      table.insert(given, hint)
    end
    assert.same(expected, given)
  end)

  it("has who, time and exit", function()
    local listing = output_of("A = sgbl.zeros(3, 4)\nlocal name = 'x'\nwho()\nexit\n1")
    assert.matches('^A +3 x 4 matrix\nname +"x"\n$', listing)
    assert.matches("^[%d.]+ s elapsed[^\n]*\n3\n$", output_of("time(math.max, 2, 3)"))
  end)
end)

describe("keeping locals", function()
  local function globals_after(code)
    local globals = { stale = 1 }
    assert(load(keep_locals(code), "=code", "t", globals))()
    return globals
  end

  it("makes those at the top global, and only those", function()
    local globals = globals_after([==[
      local a <const>, b = 1, 2 local stale local c = "local \" end"
      --[=[ do ]] ]=] do local inner = 1 end repeat local once = true until once
      if a then local x elseif b then local y end for i = 1, 2 do local z = i end
      local guard <close> = nil
      local d = [[function]] -- if
      local e = (function() local hidden = 5 return hidden end)()
    ]==])
    assert.same({ a = 1, b = 2, c = 'local " end', d = "function", e = 5 }, globals)
  end)

  it("leaves every source file of sgbl valid, with no local at its top", function()
    for path, source in pairs(require("sgbl.native.sources")) do
      local rewritten = keep_locals(source)
      assert(load(rewritten, path))
      assert.is_nil(rewritten:find("\nlocal "), path)
    end
  end)
end)

describe("showing a table", function()
  it("gives the list first, then the keys in order", function()
    local value = { 1, "a\n", z = {}, b = true, [10] = 0.5, ["x y"] = 1 }
    assert.equal('{ 1, "a\\n", [10] = 0.5, b = true, ["x y"] = 1, z = {} }', display.full(value))
  end)

  it("gives Lua that reads back the same, for random small tables", function()
    math.randomseed(1)
    local function random_value(depth)
      local kind = math.random(depth < 4 and 4 or 2)
      if kind <= 2 then
        return kind == 1 and math.random(-99, 99) or string.char(math.random(0, 255), 49)
      end
      local value = {}
      for position = 1, math.random(0, 4) do
        local keys = { position, "key" .. position, "end", "a b", -position }
        value[keys[math.random(#keys)]] = random_value(depth + 1)
      end
      return value
    end
    for _ = 1, 200 do
      local value = { random_value(1) }
      assert.same(value, assert(load("return " .. display.full(value)))())
    end
  end)

  it("stays short for cycles, long lists and wide, deep trees", function()
    local cycle = {}
    cycle.next = cycle
    assert.equal("{ next = <cycle> }", display.full(cycle))
    assert.matches("%.%.%. 970 more", display.full({ ("x"):rep(1000):byte(1, -1) }))
    local tree = {}
    for _ = 1, 6 do
      local level = {}
      for position = 1, 100 do
        level["k" .. position] = tree
      end
      tree = level
    end
    assert.is_true(#display.full(tree) < 50000)
  end)

  it("gives the shape of a matrix inside it, and the values of a short vector", function()
    assert.equal("{ W = 30 x 40 matrix }", display.full({ W = sgbl.zeros(30, 40) }))
    assert.equal("{ vector { 1, 0.5 } }", display.full({ sgbl.vector({ 1, 0.5 }) }))
  end)
end)

describe("completion", function()
  it("offers the options of the call that the braces stand in", function()
    _G.machine = sgbl.rbm.new({ visible = 2, hidden = 1, seed = 1 })
    finally(function()
      _G.machine = nil
    end)
    assert.same(
      { "visible", "visible_bias" },
      { table.unpack(complete("sgbl.rbm.new{ vis"), 1, 2) }
    )
    assert.same({ "patience" }, complete("x = machine:fit(f(1, 2), { l1 = g({ 1 }), pat"))
    assert.same({ "momentum" }, complete("machine:fit(X, { optimizer = { 'sgd', mom"))
    assert.same({}, complete("machine:fit(X, { patience = 2, pat"))
    assert.same({ "tostring" }, complete("machine:fit(X, { seed = tost"))
    assert.same({ "tostring" }, complete("machine:fit({ tost"))
  end)

  setup(function()
    _G.runs = { { model = { weights = sgbl.zeros(2, 2), width = 1, wipe = error } } }
  end)
  teardown(function()
    _G.runs = nil
  end)

  it("follows fields and indices, wherever they stand", function()
    assert.same({ "runs" }, complete("print(run"))
    assert.same({ "width", "wipe" }, complete("x = 1 + runs[1].model.wi"))
    assert.same({ "wipe" }, complete("t[runs[1].model:wi"))
    assert.same({ "weights" }, complete('"a"..runs[1]["model"].we'))
  end)

  it("knows modules that are not loaded yet, methods in C and help topics", function()
    assert.same({ "adam" }, complete("sgbl.optim.adam"))
    assert.same({ "totable" }, complete("runs[1].model.weights:tota"))
    assert.same({ "totable" }, complete("?Array:tota"))
    assert.same({ "apropos" }, complete("?aprop"))
  end)

  it("calls nothing, and has nothing for what does not exist", function()
    assert.same({}, complete("os.exit(3).a"))
    assert.same({}, complete("nothing.here.a"))
    assert.same({}, complete("x = 1."))
  end)
end)
