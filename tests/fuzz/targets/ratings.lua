-- Ratings and titles, which have one reader.
local oracle = require("fuzz.oracle")

return require("fuzz.reader")({
  format = "ratings",
  options = {
    duplicates = { "mean", "keep", "error" },
    header = { true, false },
    item = { 1, 3, "b" },
    rating = { 2, 4, "c" },
    user = { 2, "a" },
  },
  samples = function()
    return {
      "userId,movieId,rating,timestamp\n1,10,4.5,99\n1,10,3,99\nann,12.0,1,99\n",
      "1::10::5::99\n2::11::3::99\n",
      "1\t10\t5\n2\t007\t3\n",
      "A title\n\na;b;c\n1;2;3,5\n2;2;4\n",
      '"movieId","title"\n"r1",1,"Up, Up"\n',
      "1|Toy Story|1995\n2||1996\n",
    }
  end,
  words = require("fuzz.words")({ "::", '""', "user", "item", "score", "title", ".0", "sep=" }),
  also = function(path, options)
    local same = { header = options.header, item = options.item, title = options.rating }
    same.format = "titles"
    oracle.attempt(path, sgbl.load, path, same)
  end,
})
