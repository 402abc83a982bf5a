local scratch = require("fuzz.scratch")
local words = require("fuzz.words")

local function earlier(found)
  found.delimiter, found.decimal, found.skip, found.has_row_names = ";", ",", 2, not found.names
  return { reading = { format = "csv", told = {}, found = found } }
end

return require("fuzz.reader")({
  format = "csv",
  options = {
    comment = { "#", "%", false },
    decimal = { ".", "," },
    delimiter = { ",", ";", "\t", " ", "|" },
    encoding = { "latin1", "UTF-16", "Shift_JIS" },
    format = { "tsv", "txt" },
    header = { true, false },
    levels = { { a = { "x", "y" } }, { b = { "1", "" } } },
    like = { earlier({ names = { "a", "b" }, kinds = "cn" }), earlier({ kinds = "t%" }) },
    missing = { { "?", "-999" }, { "x" } },
    numbers = { { "a" } },
    percent = { "fraction", "number" },
    row_names = { true, false },
    skip = { 1, 2, 1000 },
    storage = { "float" },
    text = { {}, { "a" }, { "a", "b" } },
    thousands = { ",", ".", " ", "'" },
    totals = { true, false },
  },
  samples = function()
    return {
      "a,b,c\nx,1,2.5\ny,NA,-1e3\n",
      '\xef\xbb\xbf"","a","b"\r\n"r1","x ""y""",TRUE\r\n"r2","two\nlines",FALSE\r\n',
      "A title\n\na;b\n1,5;1.234,5\n2,5;7\n",
      "# a b\n1 2\n  3\t4 # note\n",
      'a\tb\n\'=x\t"007"\ny\t"12"\n',
      "sep=;\na;b\n$5;10%\n",
      "\n\xef\xbb\xbf\nx\n",
      "a;b\n1.234;2\n",
      "a,b,c\nx,120,7\ny,310,9\nz,95,4\n,525,20\nMean,175,6.67\n",
      "# v2, x\n#a|b\nNA|007\nDE|None\n#ZA|1\nUS|08\n",
      "2021,2022,2023\n1 234,12%,1\n",
      "0,1,2\n3,4,5\n",
      ",a\n0,1\n1,2\n",
      "a\n" .. ("x\ny\n"):rep(520),
      scratch.saved("seed.csv.gz", sgbl.matrix({ { 1, 2 }, { 3, 4 } })),
    }
  end,
  -- stylua: ignore
  words = words({
    '""', "NA", "N/A", "#N/A", "NULL", "TRUE", "FALSE", "1,234", "1.234,5", "\xff\xfe", "\xc2\xa0",
    "\xe2\x88\x92", "\xe2\x82\xac", "sep=", "column1", "a.1", "2024-01-02", "'=", "\nTotal,",
    "None", "%", "$", "\n#", "|", "2021", "e0", "1.250",
  }),
  again = function(X, options)
    -- Row names need a header, which would make up names for the columns.
    if X.rows == 0 or X.row_names and not X.names then
      return X
    end
    return scratch.reloaded("again.csv", X, {
      delimiter = ",",
      header = X.names ~= nil,
      row_names = X.row_names ~= nil,
      levels = X:labels().levels,
      storage = options.storage,
      text = {},
    })
  end,
})
