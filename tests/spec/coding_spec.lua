local files = require("support.files")

local HOMES = { area = { 60, 95, 70 }, town = { "Lund", "Bergen", "Oslo" }, price = { 2, 3, 4 } }

describe("sgbl.coding", function()
  local coding = sgbl.coding(HOMES, { target = "price" })

  it("finds columns by name and levels by text", function()
    local scratch <close> = files.scratch()
    local rows = scratch.load("new.csv", "town,id,area\nOslo,x,1\n,y,2\nBergen,z,3\n")
    local X = coding:match(rows)
    assert.same({ "area", "town" }, X.names)
    assert.same({ "Lund", "Bergen", "Oslo" }, X:levels("town"))
    files.assert_values({ { 1, 3 }, { 2, 0 / 0 }, { 3, 2 } }, X:codes())
    files.assert_values(X:codes(), coding:match(X):codes())
    files.assert_values({ { 2 }, { 3 }, { 4 } }, coding.target:match(HOMES))
  end)

  it("finds the elements of one row by name", function()
    local names = { "town", "id", "area" }
    local rows = sgbl.array({ { 1, 7, 5 } })
    rows:set_labels({ names = names, levels = { town = { "Oslo" } } })
    files.assert_values({ { 5, 3 } }, coding:match(rows[1]):codes())
  end)

  it("takes records, rows with text, and the codes of rows without names", function()
    for _, rows in ipairs({ { { town = "Oslo", area = 5 } }, { { 5, "Oslo" } }, { 5, 3 } }) do
      files.assert_values({ { 5, 3 } }, coding:match(rows):codes())
    end
    files.assert_fails('row 1 has 4 in column "town"', coding.match, coding, { 5, 4 })
  end)

  it("names what does not fit", function()
    for text, rows in pairs({
      ['no column "town"'] = { area = { 1 } },
      ['row 2 has "Rome" in column "town", which'] = { area = { 1, 2 }, town = { "Lund", "Rome" } },
      ['row 1 has "big" in column "area", but'] = { area = { "big" }, town = { "Lund" } },
      ['row 1 has 1 in column "town", but'] = { area = { 1 }, town = { 1 } },
      ["rows of 2 values"] = { { 1, 2, 3 } },
    }) do
      files.assert_fails(text, coding.match, coding, rows)
    end
    local X = coding:match({ area = { 1 }, town = { "Rome" } }, { unseen = "missing" })
    files.assert_values({ { 1, 0 / 0 } }, X:codes())
  end)

  it("matches texts that were read as numbers, and numbers that were read as text", function()
    local rooms = sgbl.coding({ rooms = { "4+", "2", "01" }, area = { 1, 2, 3 } })
    local X = rooms:match({ rooms = { 1, 2 }, area = { "7.5", "8" } })
    files.assert_values({ { 7.5, 3 }, { 8, 2 } }, X:codes())
    local agents = sgbl.coding({ id = { "007", "7" } })
    files.assert_fails("several texts", agents.match, agents, { id = { 7 } })
  end)

  it("holds a table without a header to its width", function()
    local placed = sgbl.coding(
      { { 1, "a", 5, 9 }, { 2, "b", 6, 9 } },
      { columns = { 3, 2 }, target = 4 }
    )
    files.assert_values({ { 7, 2 } }, placed:match({ { 0, "b", 7, 0 } }):codes())
    files.assert_values({ { 7, 2 } }, placed:match({ { 0, "b", 7 } }):codes())
    files.assert_fails("rows of 4 values", placed.match, placed, { { 0, "b", 7, 0, 0 } })
    files.assert_fails("have a header", placed.match, placed, HOMES)
  end)

  it("turns text into indicators", function()
    local rows = { a = { "x", "y" }, b = { 7, 8 }, c = { "u", "v" } }
    for baseline, expected in pairs({
      none = { { 1, 0, 7, 1, 0 }, { 0, 1, 8, 0, 1 }, names = "a=x a=y b c=u c=v" },
      later = { { 1, 0, 7, 0 }, { 0, 1, 8, 1 }, names = "a=x a=y b c=v" },
      all = { { 0, 7, 0 }, { 1, 8, 1 }, names = "a=y b c=v" },
    }) do
      local X = sgbl.coding(rows):indicators(rows, { baseline = baseline })
      files.assert_values(expected, X)
      assert.equal(expected.names, table.concat(X.names, " "))
    end
    local gap = { area = { 1 }, town = { 0 / 0 } }
    files.assert_fails('row 1 has no value in column "town"', coding.indicators, coding, gap)
  end)

  it("keeps the indicators of an id sparse", function()
    local ids = {}
    for row = 1, 500 do
      ids[row] = "id" .. row
    end
    local X = sgbl.coding({ id = ids }):indicators({ id = ids })
    assert.same({ "sparse", 500, 500 }, { X.storage, X.cols, X:count_nonzero() })
  end)

  it("is stored whole", function()
    local scratch <close> = files.scratch()
    assert.same(coding:state(), scratch.round_trip("coding.npz", coding):state())
  end)
end)
