local files = require("support.files")
local log = require("sgbl.log")

local NAN = 0 / 0

describe("an ordinary table", function()
  local scratch = files.scratch()
  teardown(scratch.remove)

  local function csv(text, options)
    return log.quietly(scratch.load, "t.csv", text, options)
  end

  local function refuses(message, text, options)
    files.assert_fails(message, csv, text, options)
  end

  local function lines(count, line)
    local list = {}
    for i = 1, count do
      list[i] = line(i) .. "\n"
    end
    return table.concat(list)
  end

  it("has its thousands read where any number shows the marks", function()
    for _, text in ipairs({
      'a,b\n"1,234",0.5\n"-2,500,000",631\n',
      "a;b\n1.234;0,5\n-2.500.000;631\n",
      "a\tb\n1.234\t0,5\n-2.500.000\t631\n",
      "a;b\n1,234;0.5\n-25,00,000;631\n",
      "a;b\n1\u{A0}234;0,5\n\u{2212}2 500 000;631\n",
      "a\tb\n1'234\t0.5\n-2\u{2019}500\u{2019}000\t631\n",
      'a,b\n"$1,234",0.5\n"-$2,500,000",631\n',
      "a;b\n1.234 €;0,5\n-2.500.000 €;631\n",
    }) do
      files.assert_values({ { 1234, 0.5 }, { -2500000, 631 } }, csv(text))
    end
    local late = "a;b\n" .. ("1.250;7\n"):rep(500) .. "3;0,5\n"
    assert.equal(1250, csv(late):get(1, 1))
    files.assert_values({ { 1.25, 2 } }, csv("a,b\n1.250,2\n"))
  end)

  it("is refused where a mark could part thousands or decimals", function()
    refuses('line 3: the point in "1.662" could part', "a;b\n631;1\n1.662;2\n")
    refuses('give thousands = "," or decimal = ","', "a;b\n631;1\n1,662;2\n")
    refuses("line 502: the comma", "a;b\n" .. ("631;1\n"):rep(500) .. "1,662;2\n")
    refuses("line 502: the point", "a\tb\n" .. ("631\t1\n"):rep(500) .. "1.660\t2\n")
    refuses("line 3: the point", "a,b\n631,0.5\n1.250,2\n")
    refuses("line 2: the point", 'a,choices\n1.125,"1,2"\n2.375,"2,3"\n')
    refuses('line 3: column "a" changes its currency', "a,b\n$5,1\n£6,2\n")
    assert.equal(1.662, csv("a;b\n1,662;2\n", { decimal = "," }):get(1, 1))
    assert.same({ "1.662" }, csv("a;b\n1.662;2\n", { text = { "a" } }):levels("a"))
  end)

  it("has percentages read as fractions, unless plain numbers stand beside them", function()
    files.assert_values({ { 0.12 }, { 0.007 }, { -0.155 } }, csv("a\n12%\n0.7 %\n-15.5%\n"))
    refuses('both with and without %; give percent = "fraction"', "a\n12%\n15\n")
    files.assert_values({ { 12 }, { 15 } }, csv("a\n12%\n15\n", { percent = "number" }))
  end)

  it("has a missing code matched by value", function()
    local expected = { { NAN, 1.5 }, { NAN, NAN }, { NAN, -999.5 } }
    for _, code in ipairs({ "-999", "-999.0", "-999,0", -999 }) do
      local options = { missing = { code } }
      files.assert_values(expected, csv("a,b\n-999,1.5\n-999.0,-9.99e2\n-999.00,-999.5\n", options))
      files.assert_values(expected, csv("a;b\n-999;1,5\n-999,0;-9,99e2\n-999.0;-999,5\n", options))
    end
    local X = csv("town,x\n-999.0,1\nOslo,2\n", { missing = { "-999" } })
    files.assert_values({ NAN, 1 }, X:column("town"))
  end)

  it("has None missing among numbers and a text among texts", function()
    local X = csv("dose,care,ok\nNone,None,True\n.,Low,None\n2,Low,False\n")
    files.assert_values({ { NAN, 2, 1 }, { NAN, 1, NAN }, { 2, 1, 0 } }, X)
    assert.same({ "Low", "None" }, X:levels("care"))
  end)

  it("has NA as a text only among codes of places", function()
    local function levels(column, options)
      return table.concat(csv("a\n" .. column:gsub(" ", "\n"), options):levels("a"), " ")
    end
    assert.equal("DE NA ZA", levels("NA ZA DE"))
    assert.equal("APAC EMEA NA", levels("EMEA NA APAC"))
    assert.equal("DE ZA", levels("NA ZA DE", { missing = { "NA" } }))
    assert.equal("DE ZA", levels('NA "ZA" "DE"'))
    assert.equal("CA DE NY", levels("CA NY NA DE"))
    assert.equal("CC CG GG", levels("CC NA CG GG"))
    assert.equal("NA US", levels("NA US"))
    assert.equal("AM PM", levels("PM NA AM"))
    assert.equal("F M", levels("M NA F"))
    assert.equal("CA DE GA PA", levels("CA NA DE GA NA PA"))
    assert.same({ "BE", "LU" }, csv("canton\nBE\nNA\nLU\n"):levels(1))
    assert.same({ "CA", "DE", "NA" }, csv("country\nCA\nNA\nDE\n"):levels(1))
    refuses("could be Namibia, or a gap among states", "a\nCA\nNA\nDE\n")
  end)

  it("keeps codes with leading zeros, wherever the first one stands", function()
    local text = "zip,x\n" .. ("10115,1\n"):rep(300) .. "08123,2\n"
    assert.same({ "08123", "10115" }, csv(text):levels("zip"))
    assert.equal(8123, csv(text, { numbers = { "zip" } }):get(301, 1))
    local codes = csv("icd,v\n250.0,1\n250.00,2\n038.9,7\n401.1,3\n")
    assert.same({ "038.9", "250.0", "250.00", "401.1" }, codes:levels("icd"))
    files.assert_values({ { 7, 0 }, { 112.5, 0.5 } }, csv("a,b\n007.0,0\n112.5,0.5\n"))
    refuses("has both leading zeros and decimals", "a,b\n038.9,0\n250.01,1\n486,1\n")
    assert.equal(7, csv("a,b\n007,0\n012.5,0.5\n", { numbers = { "a" } }):get(1, 1))
  end)

  it("has an accountant's negative numbers read only when told", function()
    for _, text in ipairs({
      'a,b\n"(1,200.50)",1\n300,2\n(45),7\n',
      'a,b\n"$ (1,200.50)",1\n$300,2\n($45),7\n',
      "a;b\n1.200,50-;1\n300,00;2\n45-;7\n",
    }) do
      refuses("could be a negative number; give accounting = true", text)
      files.assert_values({ -1200.5, 300, -45 }, csv(text, { accounting = true }):column("a"))
    end
    refuses('"12,-" in column "a" is not a plain', "a;b\n12,-;1\n3,5;2\n", { accounting = true })
  end)

  it("is told what to give if it is one column of decimal commas, or no table", function()
    for _, text in ipairs({ "weight\n1,5\n2,25\n", "weight\n1,5\n2\n3\n" }) do
      refuses('give delimiter = ";" if this is one column', text)
      assert.equal(1.5, csv(text, { delimiter = ";" }):get(1, 1))
    end
    scratch.refuses('format = "stockholm"', "a.txt", "# STOCKHOLM 1.0\na ACD\nb AC-\n//\n")
    scratch.refuses('format = "fasta"', "a.txt", ">a\nACD\n>b\nAC-\n")
    assert.equal(1, csv(">a\nACD\n", { header = true }).rows)
  end)

  it("has rows that start with # told from comments", function()
    assert.same({ "#00f", "#f00" }, csv("# made today\nhue,x\n#f00,1\n#00f,2\n"):levels("hue"))
    assert.equal(2, csv("#f00,1\n#f01,2\n").rows)
    files.assert_values({ { NAN, 1 }, { 2, 3 } }, csv("a,b\n#N/A,1\n2,3\n"))
    assert.equal(2, csv("town,x\nOslo,1\n# moved, in May\nLund,2\n").rows)
    assert.same({ "#id", "town" }, csv("#id,town\nann,Oslo\nbo,Lund\n").names)
    local struck = "town,x\nOslo,1\n#Lund,2\nBath,4\n"
    refuses("line 3: this could be a row or a comment", struck)
    assert.same(
      { 2, 3 },
      { csv(struck, { comment = "#" }).rows, csv(struck, { comment = false }).rows }
    )
  end)

  it("keeps bars inside its cells", function()
    assert.same({ "A|B", "C|D" }, csv("1,A|B\n2,C|D\n3,A|B\n"):levels("column2"))
    assert.same({ "A|B", "C|D" }, csv("genres\nA|B\nC|D\n"):levels("genres"))
    assert.same({ "a", "b" }, csv("Title\n\na|b\n1,5|x\n2|y\n").names)
  end)

  it("has years as its header, and is refused if other numbers could be", function()
    local rng = sgbl.rng(1)
    local body = lines(30, function()
      return ("%.2f,%.2f,%.2f"):format(table.unpack((50 + 5 * rng:normal(3)):totable()))
    end)
    assert.same({ "2021", "2022", "2023" }, csv("2021,2022,2023\n" .. body).names)
    assert.same({ "land", "2010", "2015" }, csv("land,2010,2015\nChad,1,2\nPeru,4,4\n").names)
    for _, header in ipairs({ "0,1,2", "400,410,420", "0.1,1,10" }) do
      refuses("line 1: this row has numbers unlike those below it", header .. "\n" .. body)
    end
    refuses("give header = true", "0,1\n0.5,0.3\n0.1,0.9\n0.7,0.4\n")
    refuses("give header = true", "0\n" .. body:gsub(",", "\n"))
    local near = "1950,2100,1875\n2230,1990,2045\n1800,2150,2300\n"
    assert.same({ "2019", "2020", "2021" }, csv("2019,2020,2021\n" .. near).names)
    refuses("give header = true", "2019,2020,2021\n1950,2010,1875\n2030,1990,2045\n")
    refuses("give header = true", "2019,2020\n1950,2100\n2230,1990\n")
    assert.equal(30, csv(body).rows)
    assert.equal(3, csv("2001,2002\n1990,1995\n2003,2001\n").rows)
    local path = lines(30, function(i)
      return ("%g,%g"):format((i - 1) / 8, math.exp((1 - i) / 8))
    end)
    assert.equal(30, csv(path).rows)
  end)

  it("has a first row of texts read as data if they recur", function()
    assert.equal(8, csv(("p,x,s\ne,x,y\ne,b,s\np,x,y\n"):rep(2)).rows)
    assert.equal(2, csv("2024-01-01,TRUE\n2024-01-02,FALSE\n").rows)
    refuses("line 1: this row has texts like those below", "ann,Oslo\nbo,Lund\ncy,Oslo\n")
    assert.same({ "name", "town" }, csv("name,town\nbo,Lund\ncy,Oslo\n").names)
  end)

  describe("with totals", function()
    local X = (sgbl.vector({ 500, 20, 100 }) + 8 * sgbl.rng(2):normal(40, 3)):round()
    local function line(label, row)
      return ("%s,%.10g,%.10g,%.10g"):format(label, row[1], row[2], row[3])
    end
    local function body(first, last)
      return lines(last - first + 1, function(i)
        return line("shop" .. first + i, X[first + i - 1])
      end)
    end
    local head, all = "shop,a,b,c\n", body(1, 40)
    local sums, means = X:sum({ over = "rows" }), X:mean({ over = "rows" })

    it("loses them, under any label or none", function()
      for _, text in ipairs({
        all .. line("Total", sums),
        all .. line("", sums),
        all .. line("合計", sums),
        all .. line("", means),
        all .. line("Moyenne", means),
        all .. line("Summe", sums) .. "\n" .. line("Mittel", means),
        all .. line("Total", { sums[1], means[2], sums[3] }),
        all .. ("Yhteensä,%d,,"):format(sums[1]),
        line("World", sums) .. "\n" .. all,
      }) do
        local loaded = csv(head .. text)
        files.assert_values(X, loaded:columns({ "a", "b", "c" }))
        assert.equal(40, #loaded:levels("shop"))
      end
      files.assert_values({ { 1, 1 }, { 2, 2 } }, csv("id,pay\n1,1\n2,2\nTOTAL,3\n"))
      assert.equal(41, csv(head .. all .. line("Total", sums), { totals = false }).rows)
    end)

    it("loses other summaries too, and several of them", function()
      local over = { over = "rows" }
      local medians = {}
      for col = 1, 3 do
        local sorted = X:column(col):sort()
        medians[col] = (sorted[20] + sorted[21]) / 2
      end
      local median, sd = line("Median", medians), line("SD", X:sd(over))
      local least, most = line("Min", X:min(over)), line("Max", X:max(over))
      local count = line("count", { 40, 40, 40 })
      for _, rows in ipairs({
        { median },
        { sd },
        { count },
        { least, most },
        { line("Écart", X:sd(over)) },
        { count, line("mean", means), sd, least, median, most, line("sum", sums) },
      }) do
        local loaded = csv(head .. all .. table.concat(rows, "\n"))
        files.assert_values(X, loaded:columns({ "a", "b", "c" }))
      end
      assert.equal(41, csv(head .. all .. line("Max", X[7])).rows)
    end)

    it("is not seen in columns that are multiples of each other", function()
      assert.equal(5, csv("qty,price\n100,250\n200,500\n300,750\n400,1000\n1000,2500\n").rows)
      assert.equal(4, csv("name,min,cost\nA,150,37.5\nB,300,75\nC,450,112.5\nD,900,225\n").rows)
      refuses("give totals = true", "net,gross\n1317,1580.4\n412,494.4\n958,1149.6\n2687,3224.4\n")
    end)

    it("is refused where they could be data, or are of groups", function()
      local text = (head .. all .. line("", means)):gsub("[^,\n]*,([^\n]*)", "%1")
      refuses("line 42: this row looks like the totals or averages", text)
      assert.equal(40, csv(text, { totals = true }).rows)
      refuses("line 5: this row looks like", "a,b\nx,120\ny,310\nz,95\nRazem,525\n")
      refuses("give totals = true", head .. all .. line("Total", sums + 500))
      local function group(first, last)
        return body(first, last)
          .. line("Teil", X:slice(first, last):sum({ over = "rows" }))
          .. "\n"
      end
      refuses("sums of a group", head .. group(1, 20) .. group(21, 40))
      refuses("sums of a group", head .. group(1, 20) .. group(21, 40) .. line("Alle", sums))
    end)

    it("is not seen in random tables of small whole numbers", function()
      local rng = sgbl.rng(5)
      for round = 1, 150 do
        local counts = rng:poisson(({ 0.5, 3, 40 })[round % 3 + 1], round % 7 + 3, 3)
        local text = lines(counts.rows, function(i)
          return line(("s"):rep(i), counts[i])
        end)
        assert.equal(counts.rows, csv(head .. text).rows)
      end
    end)

    it("is not seen in series, small tables or a name alone", function()
      assert.equal(3, csv("a,b\n100,2500\n200,5000\n300,7500\n").rows)
      assert.equal(3, csv("1,2\n3,4\n4,6\n").rows)
      local doubling = lines(25, function(i)
        return ("%d"):format(1 << i - 1)
      end)
      assert.equal(25, csv("n\n" .. doubling).rows)
      assert.equal(41, csv(head .. all .. line("Total", X[7])).rows)
    end)
  end)

  it("loads back as it was saved, though it looks like any of these", function()
    local rng = sgbl.rng(3)
    local years = sgbl.concat({ sgbl.matrix({ { 2021, 2022, 2023 } }), rng:normal(9, 3) })
    local amounts = (1000 * rng:uniform(9, 3)):round()
    local totaled = sgbl.concat({ amounts, amounts:sum({ over = "rows" }):reshape(1, 3) })
    local texts = sgbl.matrix({ { 1, 1, 1 }, { 2, 2, 0 }, { NAN, 1, NAN } }):set_labels({
      names = { "land", "a", "ok" },
      levels = { land = { "DE", "ZA" }, a = { "a", "b|c" } },
      masks = { ok = true },
    })
    local words = sgbl.matrix({ { 1, 1 }, { 1, 2 } }):set_labels({
      names = { "care", "x" },
      levels = { care = { "None" } },
    })
    local alike = texts:columns({ "land", "a" })
    local truths = sgbl.matrix({ { 2, 1, 5 }, { 1, 0, 7 } }):set_labels({
      names = { "said", "ok", "x" },
      levels = { said = { "FALSE", "TRUE" } },
      masks = { ok = true },
    })
    local only_truths = truths:columns({ "said", "ok" })
    local open = sgbl.matrix({ { 1.125, 631 } })
    for _, X in ipairs({ years, totaled, texts, alike, words, truths, only_truths, open }) do
      for _, delimiter in ipairs({ ",", ";", "\t", "|" }) do
        local back = log.quietly(scratch.round_trip, "r.csv", X, { delimiter = delimiter })
        files.assert_values(X, back)
        assert.same(X:labels(), back:labels())
      end
    end
  end)
end)
