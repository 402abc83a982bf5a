local files = require("support.files")
local log = require("sgbl.log")

local NAN = 0 / 0

describe("a file that is like another", function()
  local scratch = files.scratch()
  teardown(scratch.remove)

  local function load(name, text, options)
    return log.quietly(scratch.load, name, text, options)
  end

  -- The earlier table has been through a file, as that of a stored model has.
  local function earlier(text, options, name)
    return { like = scratch.round_trip("x.npz", load(name or "old.csv", text, options)) }
  end

  it("has the marks that were told or found, unless it plainly has others", function()
    for _, like in ipairs({
      earlier("area;age\n1.662;3\n631;4\n", { thousands = "." }),
      earlier("area;age\n1.662;3,5\n631;4\n"),
    }) do
      files.assert_values({ { 1250, 10 } }, load("new.csv", "area;age\n1.250;10\n", like))
      files.assert_values({ { 1.25, 0.5 } }, load("new.tsv", "area\tage\n1.250\t0.5\n", like))
      files.assert_values({ { 1.5 } }, load("new.csv", "area\n1,5\n", like))
      like.decimal = "."
      files.assert_values({ { 1.25, 10 } }, load("new.csv", "area;age\n1.250;10\n", like))
    end
    local like = earlier("area;age\n1,5;3\n")
    files.assert_values({ { 1.125, 3 } }, load("new.csv", "area,age\n1.125,3\n", like))
  end)

  it("is refused where its own delimiter and the other's marks tell different values", function()
    local german = earlier("area;price\n1.250;10,5\n980;7,25\n")
    for _, text in ipairs({
      'area,price\n"1,250",10\n980,7\n',
      'area\n"1,250"\n',
      "area\tprice\n1,250\t10\n",
      "area,price\n1.250,10\n",
      "area\tprice\n1.250\t10\n",
      "area|price\n1.250|10\n",
      "area,price\n" .. ("980,7\n"):rep(300) .. "1.125,10\n",
    }) do
      files.assert_fails("could part thousands or decimals", load, "new.csv", text, german)
    end
    files.assert_values({ { 1250 } }, load("new.csv", "area\n1.250\n", german))
    files.assert_values({ { 1250, 7.5 } }, load("new.csv", 'area,price\n"1,250",7.5\n', german))
    local american = earlier('area,price\n"1,250",10.5\n')
    files.assert_values({ { 2100, 7 } }, load("new.tsv", "area\tprice\n2,100\t7\n", american))
    for _, text in ipairs({ "area;price\n1.250;7\n", "area;price\n1,250;7\n" }) do
      files.assert_fails("could part thousands or decimals", load, "new.csv", text, american)
    end
  end)

  it("has the other's units", function()
    local like = earlier("cost,share,n\n€5,1%,3\n")
    files.assert_values({ { 6, 0.02 } }, load("new.csv", "cost,share\n6 €,2%\n", like))
    files.assert_values({ { 6 } }, load("new.csv", "cost\n6\n", like))
    for _, text in ipairs({ "cost\n6%\n", "share\n2\n", "share\n€2\n", "n\n3%\n" }) do
      files.assert_fails("give percent =", load, "new.csv", text, like)
    end
    files.assert_fails("has another currency", load, "new.csv", "cost\n$6\n", like)
    like.numbers = { "cost" }
    files.assert_values({ { 6 } }, load("new.csv", "cost\n$6\n", like))
  end)

  it("has the other's names and levels, however their accents are stored", function()
    local spellings = { "\u{E4}", "a\u{308}" }
    for index, old in ipairs(spellings) do
      local new = spellings[3 - index]
      local function spelled(text, letter)
        return (text:gsub("@", letter))
      end
      local fit = load("old.csv", spelled("Fl@che,St@dte\nA1,B@rn\n7,Z@h\nB2,Z@h\n", old))
      local coding = sgbl.coding(fit)
      local text = spelled("St@dte,Fl@che\nZ@h,7\nB@rn,7\n", new)
      for _, options in ipairs({ {}, { like = fit } }) do
        files.assert_values({ { 1, 2 }, { 1, 1 } }, coding:match(load("new.csv", text, options)))
      end
      assert.same({ "7" }, load("new.csv", text, { like = fit }):levels(2))
      local levels = { town = { "Z" .. old, "B" .. old } }
      files.assert_values({ { 2 } }, load("new.csv", "town\nB" .. new, { levels = levels }))
    end
  end)

  it("has its title passed over only if it has one", function()
    local like = earlier("Run,7\nLab,2\nx,y\n1,2\n", { skip = 2 })
    for _, text in ipairs({
      "Run,8\nLab,3\nx,y\n5,6\n",
      "x,y\n5,6\n",
      "5,6\n",
      "Run;8\nx;y\n5;6\n",
    }) do
      files.assert_values({ { 5, 6 } }, load("new.csv", text, like))
    end
    like = earlier("Run,7\n1,2\n", { skip = 1 })
    files.assert_values({ { 5, 6 } }, load("new.csv", "Run,8\n5,6\n", like))
    files.assert_values({ { 5, 6 }, { 7, 8 } }, load("new.csv", "5,6\n7,8\n", like))
    like = earlier("9,9\n1,2\n", { skip = 1 })
    files.assert_values({ { 5, 6 } }, load("new.csv", "9,9\n5,6\n", like))
  end)

  it("has a header and row names as the other has", function()
    local like = earlier("id,10,20\na,1,2\n", { header = true, row_names = true })
    local X = load("new.csv", "id,10,20\nb,3,4\n", like)
    assert.same({ names = { "10", "20" }, row_names = { "b" } }, X:labels())
    assert.same({ names = { "10", "20" } }, load("new.csv", "10,20\n3,4\n", like):labels())
    like = earlier("ann,Oslo\nbo,Lund\n", { header = false })
    assert.equal(1, load("new.csv", "cy,Bath\n", like).rows)
  end)

  it("has texts, numbers and gaps where the other has", function()
    local old = "code,land,state,n,share\nA1,DE,NY,1,5%\nB2,ZA,CA,-9,6%\n"
    local like = earlier(old, { missing = { -9 } })
    local X = load("new.csv", 'n,state,land,code\n007,NA,NA,12\n"-9.0",NA,NA,NA\n', like)
    files.assert_values({ { 7, NAN, 1, 1 }, { NAN, NAN, 1, NAN } }, X)
    assert.same({ land = { "NA" }, code = { "12" } }, X:labels().levels)
    files.assert_fails("stands among the numbers", load, "new.csv", "n\nmany\n", like)
    files.assert_fails("give percent =", load, "new.csv", "share\n5\n", like)
    like = earlier("size,x\nS,1\n", { levels = { size = { "S", "M", "L" } } })
    files.assert_values({ { 3 } }, load("new.csv", "size\nL\n", like))
    files.assert_values({ { 2 } }, load("new.csv", "x\n2\n", like))
  end)

  it("gives the same rows however few they are and however they are spelled", function()
    math.randomseed(4)
    local pools = {
      { "1.250", "631", "0.125", "12.375", "NA" },
      { "007", "12", "A1", "NA" },
      { "DE", "NA", "ZA" },
      { "TRUE", "FALSE", "NA" },
      { "None", "Low", "3" },
    }
    local function spelled(rows, delimiter, has_header)
      local lines = { has_header and table.concat({ "a", "b", "c", "d", "e" }, delimiter) or nil }
      for _, row in ipairs(rows) do
        table.insert(lines, table.concat(row, delimiter))
      end
      return table.concat(lines, "\n")
    end
    local function meaning(X, row)
      local cells = {}
      for col = 1, X.cols do
        local value = X:get(row, col)
        cells[col] = (X:labels().levels or {})[(X.names or {})[col]] and X:levels(col)[value]
          or files.exactly(value)
      end
      return cells
    end
    local rows = {}
    for row = 1, 60 do
      rows[row] = {}
      for col, pool in ipairs(pools) do
        rows[row][col] = pool[math.random(#pool)]
      end
    end
    local whole = load("old.csv", spelled(rows, ",", true), { text = { "b", "e" }, decimal = "." })
    for row = 1, #rows do
      local text = spelled({ rows[row] }, ({ ",", ";", "\t", "|" })[row % 4 + 1], row % 3 > 0)
      local like = { like = whole, decimal = text:find(";") and "." or nil }
      assert.same(meaning(whole, row), meaning(load("new.txt", text, like), 1), text)
    end
  end)

  it("has the width and first index of a LIBSVM file", function()
    local data = load("old.t", "1 0:1 3:2\n", { format = "libsvm" })
    local new = load("new.txt", "1 qid:7 1:5\n", { like = data })
    files.assert_values({ { 0, 5, 0, 0 } }, new.X)
    files.assert_values({ 7 }, scratch.round_trip("r.svm", new).qid)
    files.assert_fails("past the 4 columns", load, "new.svm", "1 4:1\n", { like = data.X })
    local like = { like = load("old.svm", "1 1:1 3:2\n") }
    files.assert_fails("give zero_based = true", load, "new.svm", "1 0:1\n", like)
  end)

  it("has the words and the encoding of a text", function()
    local old = load("old.txt", "caf\xE9 ant\n", { format = "documents", encoding = "latin1" })
    local new = load("new.txt", "bee caf\xE9\n", { like = old })
    assert.same({ "ant", "café" }, new.names)
    files.assert_values({ { 0, 1 } }, new)
  end)

  it("is read afresh if the other came from no file, and refuses what is no data", function()
    files.assert_values({ { 1, 2 } }, load("new.csv", "1,2\n", { like = sgbl.zeros(2, 2) }))
    files.assert_fails('as option "like"', load, "new.csv", "1,2\n", { like = "old.csv" })
    files.assert_fails("is damaged", load, "new.csv", "1,2\n", { like = { reading = {} } })
  end)
end)
