local files = require("support.files")
local log = require("sgbl.log")

local NAN = 0 / 0

describe("loading a table", function()
  local scratch = files.scratch()
  local info, notes = log.info, nil
  before_each(function()
    notes = {}
    log.info = function(format, ...)
      table.insert(notes, format:format(...))
    end
  end)
  teardown(function()
    log.info = info
    scratch.remove()
  end)

  local function csv(text, options)
    return scratch.load("t.csv", text, options)
  end

  local function refuses(message, text, options)
    scratch.refuses(message, "t.csv", text, options)
  end

  -- The same table, as different programs and people write it.
  for form, text in pairs({
    ["plain"] = "age,town,pay\n31,Oslo,1.5\n58,Bergen,\n",
    ["BOM and CRLF"] = "\239\187\191age,town,pay\r\n31,Oslo,1.5\r\n58,Bergen,NA\r\n",
    ["CR and no last line end"] = "age,town,pay\r31,Oslo,1.5\r58,Bergen,NaN",
    ["semicolons"] = "age;town;pay\n31;Oslo;1,5\n58;Bergen;\n",
    ["quoted decimal commas"] = 'age,town,pay\n31,Oslo,"1,5"\n58,Bergen,\n',
    ["bars"] = "age|town|pay\n31|Oslo|1.5\n58|Bergen|None\n",
    ["comments"] = "# v2, by, me\n#x\nage,town,pay\n31,Oslo,1.5\n#4,Lund,2\n58,Bergen,.\n# end",
    ["a header as a comment"] = "## v2\n# age,town,pay\n31,Oslo,1.5\n58,Bergen,\n",
    ["tabs"] = "age\ttown\tpay\n31\tOslo\t1.5\n58\tBergen\t\n",
    ["quotes everywhere"] = '"age","town","pay"\n"31","Oslo","1.5"\n"58","Bergen","NA"\n',
    ["padding"] = 'age , town , pay\n 31 , "Oslo" , +15e-1\n58,Bergen , #N/A\n',
    ["blank rows"] = "\nage,town,pay\n,,\n31,Oslo,1.5\n  \n58,Bergen,\n\n,,\n",
    ["a title"] = "Pay, by town\n\nage,town,pay\n31,Oslo,1.5\n58,Bergen,\n",
    ["a padded title"] = "Survey;;\nYear;2024;\n;;\nage;town;pay\n31;Oslo;1,5\n58;Bergen;\n",
    ["trailing delimiters"] = "age,town,pay,\n31,Oslo,1.5,\n58,Bergen,,\n",
    ["pandas' index"] = ",age,town,pay\n0,31,Oslo,1.5\n1,58,Bergen,\n",
    ["R's write.csv"] = '"","age","town","pay"\n"1",31,"Oslo",1.5\n"2",58,"Bergen",NA\n',
    ["R's write.table"] = '"age","town","pay"\n"1",31,"Oslo",1.5\n"2",58,"Bergen",NA\n',
  }) do
    it("reads " .. form, function()
      local X = csv(text)
      files.assert_values({ { 31, 2, 1.5 }, { 58, 1, NAN } }, X)
      assert.same({ "age", "town", "pay" }, X.names)
      assert.same({ "Bergen", "Oslo" }, X:levels("town"))
      assert.is_nil(X.row_names)
      assert.equal(form:find("title") and 1 or 0, #notes)
    end)
  end

  it("keeps row labels out of the data", function()
    local X = csv(",0,1\n7,1.5,2\n3,3,4\n")
    files.assert_values({ { 1.5, 2 }, { 3, 4 } }, X)
    assert.same({ names = { "0", "1" }, row_names = { "7", "3" } }, X:labels())
    assert.same({ "a", "b" }, csv("id,x\na,1\nb,2\n", { row_names = true }).row_names)
    assert.same({ "column1", "x" }, csv(",x\n5,1\n", { row_names = false }).names)
  end)

  it("reads tables without a header", function()
    for _, text in ipairs({ "1.5,2,3\n4,5,6", "1,5;2;3\n4;5;6", "Title,,\n,,\n1.5,2,3\n4,5,6" }) do
      local X = csv(text)
      files.assert_values({ { 1.5, 2, 3 }, { 4, 5, 6 } }, X)
      assert.is_nil(X.names)
    end
    files.assert_values({ 1, NAN, 3 }, csv('1\n""\n3\n'))
    local iris = csv("5.1,setosa\n4.9,setosa\n7,virginica\n")
    assert.same({ "setosa", "virginica" }, iris:levels("column2"))
    assert.equal(3, iris.rows)
  end)

  it("reads white space with comments, and a spreadsheet's text export", function()
    local text = "# made by hand\n\n  1.5\t 2  # first\n# more\n-3 inf\n"
    files.assert_values({ { 1.5, 2 }, { -3, math.huge } }, scratch.load("t.txt", text))
    local X = scratch.load("t.txt", "full name\tage\nAnn Lee\t3\nBo\t\n")
    assert.same({ "full name", "age" }, X.names)
    files.assert_values({ { 1, 3 }, { 2, NAN } }, X)
    files.assert_values({ { 1, 2 } }, scratch.load("t.tsv", "a,b\n1,2\n"))
  end)

  it("brings back text that looks like numbers", function()
    for _, other in ipairs({ { pay = { 1.5, 2, 3 } }, { town = { "a", "b", "a" } }, {} }) do
      other.zip = { "10", "007", "10" }
      local X = scratch.round_trip("t.csv", other)
      assert.same({ "007", "10" }, X:levels("zip"))
      files.assert_values({ 2, 1, 2 }, X:column("zip"))
      files.assert_values(
        { 10, 7, 10 },
        sgbl.load(scratch.path("t.csv"), { text = {} }):column("zip")
      )
    end
    assert.matches("give text = {}", notes[1], 1, true)
  end)

  it("reads quoted numbers as numbers where quotes are the rule", function()
    for _, text in ipairs({ 'a,b\n"10","2"\n', '"a","b"\n"10",2\n', 'a,b\n"10,0",2\n' }) do
      files.assert_values({ { 10, 2 } }, csv(text))
    end
  end)

  it("points from a spreadsheet's own file to CSV", function()
    scratch.refuses("use CSV", "Sales.XLSX", "PK")
  end)

  it("drops the mark before the header of numpy.savetxt", function()
    assert.same({ "a", "b" }, csv("# a,b\n1,2\n").names)
    assert.same({ "# of runs", "b" }, csv("# of runs,b\n1,2\n").names)
  end)

  it("reads quotes, line breaks and a quoted NA inside text", function()
    local X = csv('x,note\n1,"NA"\n2,"a, ""b""\r\n\r\nc"\n3,NA\n4,5" nail\n')
    assert.same({ '5" nail', "NA", 'a, "b"\n\nc' }, X:levels("note"))
    files.assert_values({ 2, 3, NAN, 1 }, X:column("note"))
  end)

  it("fixes codes by the levels option", function()
    local options = { levels = { size = { "small", "medium", "10" } } }
    local X = csv("size,x\n10,1\nsmall,2\n,3\n", options)
    files.assert_values({ 3, 1, NAN }, X:column("size"))
    assert.same(options.levels.size, X:levels("size"))
    refuses('line 3: "huge" is not among the levels', "size\nsmall\nhuge\n", options)
    refuses('no column "size"', "a,b\n1,2\n", options)
  end)

  it("takes options for what it cannot know", function()
    assert.same({ "007", "10" }, csv("zip,x\n10,1\n007,2\n", { text = { "zip" } }):levels("zip"))
    files.assert_values({ { NAN, NAN } }, csv("a,b\n-999,?\n", { missing = { "?", "-999" } }))
    files.assert_values({ { 1234.5, 1 } }, csv('a,b\n"1,234.5",1\n', { thousands = "," }))
    files.assert_values({ { 1234, 0.5 } }, csv("a;b\n1.234;0,5\n", { thousands = "." }))
    files.assert_values(
      { { 1, 2 } },
      csv("9|9\n%\n1|2", { delimiter = "|", skip = 1, comment = "%" })
    )
    assert.same({ "id", "2019" }, csv("id,2019\n1,2\n", { header = true }).names)
    assert.equal("float", csv("1,2\n", { storage = "float" }).storage)
  end)

  it("reads TRUE and FALSE as 1 and 0, and renames repeated columns", function()
    local X = csv("x,x,x.1\nTRUE,False,\u{2212}2\nFALSE,True,\u{A0}3\n")
    files.assert_values({ { 1, 0, -2 }, { 0, 1, 3 } }, X)
    assert.same({ "x", "x.1", "x.1.1" }, X.names)
    assert.same({ x = true, ["x.1"] = true }, X:labels().masks)
  end)

  it("reads codes that mix digits and letters as text, and says so", function()
    local X = csv("ticket,x\n113,1\nA5,2\n20,3\nPC1,4\nC9,5\n113,6\n")
    assert.same({ "113", "20", "A5", "C9", "PC1" }, X:levels("ticket"))
    files.assert_values({ 1, 3, 2, 5, 4, 1 }, X:column("ticket"))
    assert.matches('column "ticket" has both numbers and text', notes[1])
  end)

  it("says so when it rounds an integer", function()
    csv("id,x\n9007199254740994,1\n9007199254740993,2\n")
    assert.matches("line 3 has an integer too long for a double", notes[1])
  end)

  it("names the line and the cause where it would have to guess", function()
    refuses('line 3: "2..5" stands among the numbers of column "b"', "a,b\n1,2\n3,2..5\n5,6\n")
    refuses('line 1002: "x" stands among', "a,b\n" .. ("1,2\n"):rep(1000) .. "x,2\n")
    refuses('line 2: the comma in "1,234" could part thousands', 'a,b\n"1,234",1\n"2,345",2\n')
    refuses('"(5)" in column "a" could be a negative number', "a,b\n(5),1\n6,2\n")
    refuses('"1e999"', "a,b\n1,1\n1e999,2\n")
    refuses("line 1: this row has both text and numbers", "name,2019\nann,3\nbo,4\n")
    refuses("line 1: expected 2 cells", "pay\n1,5\n2,25\n")
    refuses("line 4: expected 2 cells as in most rows, got 1", "a,b\n1,2\n3,4\n5")
    refuses("line 3: expected 2 cells as in most rows, got 3", "a,b\n1,2\n3,4,5\n")
    refuses("line 2: a quote is never closed", 'a,b\n1,"x\n2,y\n')
    refuses("line 2: text follows the closing quote", 'a,b\n1,"x"y\n')
    refuses("if this line is the header, give skip = 1", "Pay, by age\nage,pay\n1,2\n3,4\n")
    refuses("line 1: these bytes are not text in UTF-8", "\255\254a\0,\0b\0")
    refuses("holds no table", "\n")
  end)

  it("reads rows of plain numbers as it does the others", function()
    local X = csv(",a,b\n5,1, 2\n6,3,\nx,-4e0,5\n7,6,7,\n")
    files.assert_values({ { 1, 2 }, { 3, NAN }, { -4, 5 }, { 6, 7 } }, X)
    assert.same({ "5", "6", "x", "7" }, X.row_names)
  end)

  it("finds a short row before it spends memory on a wide table", function()
    local wide = ("1,"):rep(39999) .. "1\n"
    refuses("line 10: expected 40000 cells", wide:rep(9) .. ("1\n"):rep(500000))
  end)

  it("reads across buffers, whichever byte of CRLF they end on", function()
    for shift = 0, 8 do
      local X = csv(("k"):rep(shift + 1) .. ",v\r\n" .. ("ab,12\r\nb,3\r\n"):rep(23000))
      assert.same({ 46000, 23000 * (1 + 12 + 2 + 3) }, { X.rows, X:codes():sum() })
    end
  end)

  it("rounds every decimal as strtod does", function()
    math.randomseed(1)
    local texts = { "9007199254740993.0", "4503599627370496.5", "4503599627370497.5", "5e-324" }
    for _ = 1, 20000 do
      local digits = ("%d%d"):format(math.random(0) >> 1, math.random(1e9)):sub(1, math.random(24))
      local point = math.random(0, #digits)
      local zeros = point == 0 and ("0"):rep(math.random(0, 9)) or ""
      local exponent = math.random(3) == 1 and "e" .. math.random(-40, 40) or ""
      table.insert(texts, digits:sub(1, point) .. "." .. zeros .. digits:sub(point + 1) .. exponent)
    end
    for index, value in ipairs(csv(table.concat(texts, "\n"))) do
      if value ~= tonumber(texts[index]) then
        assert.equal(("%a"):format(tonumber(texts[index])), ("%a"):format(value), texts[index])
      end
    end
  end)
end)

describe("saving a table", function()
  local scratch = files.scratch()
  teardown(scratch.remove)

  it("writes records, with whole numbers bare and as few digits as are exact", function()
    local rows = {
      { hidden = 25.0, optimizer = "sgd-0.1", loss = 0.1, seed = math.maxinteger },
      { hidden = 1e15, optimizer = "a,b", seed = 1 },
    }
    local text = scratch.saved("r.csv", rows, { columns = { "optimizer", "hidden", "loss" } })
    assert.equal('optimizer,hidden,loss\nsgd-0.1,25,0.1\n"a,b",1000000000000000,NaN\n', text)
    assert.matches("9223372036854775807", scratch.saved("r.csv", rows))
  end)

  it("writes lists of rows, tables of columns and chosen columns", function()
    local expected = "a\tb\n1\tx\n2\ty\n"
    local options = { columns = { "a", "b" } }
    assert.equal(expected, scratch.saved("r.tsv", { { 1, "x" }, { 2, "y" } }, options))
    assert.equal(expected, scratch.saved("r.tsv", { b = { "x", "y" }, a = sgbl.vector({ 1, 2 }) }))
    local X = scratch.load("x.csv", "b,c,a\nx,0,1\ny,0,2\n")
    assert.equal(expected, scratch.saved("r.tsv", X, options))
    assert.equal(expected, scratch.saved("r.tsv", { a = X:column("a"), b = X:column("b") }))
    assert.equal("a\tb\n", scratch.saved("r.tsv", {}, options))
    assert.equal("1\n2.5\n", scratch.saved("r.csv", { 1, 2.5 }))
  end)

  it("keeps formulas as text for spreadsheets", function()
    local text = scratch.saved("r.csv", { { x = -1, note = "=1+1" }, { x = 2, note = "@a" } })
    assert.equal("note,x\n'=1+1,-1\n'@a,2\n", text)
    assert.equal('class\n"-1"\n', scratch.saved("r.csv", { { class = "-1" } }))
  end)

  it("gives back names, levels and row names, whatever is in them", function()
    math.randomseed(2)
    local pieces = { "a", "é", " ", ",", ";", "\t", "\n", '"', "'", "=", "-", "#", "NA", "1" }
    local function texts(count)
      local list = {}
      for index = 1, count do
        local before, after = pieces[math.random(#pieces)], pieces[math.random(#pieces)]
        list[index] = before .. string.char(109 + index) .. after
      end
      table.sort(list)
      return list
    end
    for round = 1, 90 do
      local names = texts(3)
      local labels = { names = names, levels = { [names[round % 3 + 1]] = texts(2) } }
      labels.row_names = round % 2 == 0 and texts(3) or nil
      local X = sgbl.matrix({ { 1, 2, 1 }, { 2, 1, NAN }, { NAN, 2, 2 } })
      X:set_labels(labels)
      for _, name in ipairs({ "r.csv", "r.tsv", "r.txt" }) do
        local back = scratch.round_trip(name, X)
        assert.same(labels, back:labels())
        files.assert_values(X, back)
      end
    end
  end)

  it("says how to write draws, or a matrix among columns", function()
    for pattern, value in pairs({
      ["save draws:matrix%(%)"] = sgbl.draws(sgbl.rng(1):normal(10, 2)),
      ['column "B" is a matrix'] = { name = { "a", "b" }, B = sgbl.eye(2) },
    }) do
      assert.error_matches(function()
        sgbl.save(scratch.path("table.csv"), value)
      end, pattern)
    end
  end)

  it("refuses what is no table", function()
    files.assert_fails("expected 2 values in row 2", scratch.saved, "r.csv", { { 1, 2 }, { 3 } })
    files.assert_fails("row 1, column 1 holds a table", scratch.saved, "r.csv", { { a = {} } })
    files.assert_fails(
      'column "b" has 1 values',
      scratch.saved,
      "r.csv",
      { a = { 1, 2 }, b = { 1 } }
    )
    files.assert_fails("1 names", scratch.saved, "r.csv", sgbl.zeros(1, 2), { columns = { "a" } })
  end)
end)
