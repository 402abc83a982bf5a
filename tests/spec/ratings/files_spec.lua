local files = require("support.files")
local quietly = require("support.posteriors").quietly

describe("a file of ratings", function()
  local scratch = files.scratch()
  teardown(scratch.remove)
  local RATINGS = { format = "ratings" }

  local expected = { user = { "1", "1", "20" }, item = { "7", "9", "7" }, rating = { 4.5, 3, 1 } }
  for name, text in pairs({
    ["ratings.csv"] = "userId,movieId,rating,timestamp\r\n1,7,4.5,9\r\n1,9,3.0,8\r\n20,7,1.0,7\r\n",
    ["u.data"] = "1\t7\t4.5\t9\n1\t9\t3\t8\n20\t7\t1\t7",
    ["ratings.dat"] = "1::7::4.5::9\n1::9::3::8\n\n20::7::1::7\n",
    ["padded.csv"] = "user, item, rating\n1.0, 7.0, 4.5\n1.0, 9.0, 3\n20.0, 7.0, 1\n",
    ["spaces.txt"] = "1  7 4.5\n1 9 3\n20 7 1\n",
    ["european.csv"] = "\u{FEFF}User-ID;ISBN;Book-Rating\n1;7;4,5\n1;9;3\n;;\n20;7;1\n",
    ["pandas.csv"] = ",rating,item_id,user_id\n0,4.5,7,1\n1,3,9,1\n2,1,7,20\n",
    ["r.txt"] = '"user" "item" "rating"\n"a" 1 7 4.5\n"b" 1 9 3\n"c" 20 7 1\n',
    ["totals.csv"] = "user,item,rating\n1,7,4.5\n1,9,3\n20,7,1\nSumme,23,8.5\nMittel,,2.83\n",
    ["round.csv"] = "1,7,4.5\n1e+00,9,3\n2e+01,7,1\n",
    ["titled.csv"] = "My export\n\nwho,what,how\n1,7,4.5\n1,9,3\n20,7,1\n",
  }) do
    it("is read from " .. name, function()
      local is_known = name == "u.data" or name == "ratings.dat"
      local ratings = quietly(scratch.load, name, text, not is_known and RATINGS or nil)
      assert.same(expected, ratings:totable())
    end)
  end

  it("keeps every digit and letter of its ids, through a CSV file and an archive", function()
    local text = 'ann,007,1\n9007199254740993,7,2\n9007199254740992,"a, b",3\nNA,=1+1,4\n'
    local columns = {
      user = { "ann", "9007199254740993", "9007199254740992", "NA" },
      item = { "007", "7", "a, b", "=1+1" },
      rating = { 1, 2, 3, 4 },
    }
    local ratings = scratch.load("ids.csv", text, RATINGS)
    assert.same(columns, ratings:totable())
    assert.same(columns, scratch.round_trip("ids.npz", ratings):totable())
    local with_gap = { columns = { "user", nil, "rating" } }
    files.assert_fails("a list of strings", scratch.saved, "gap.csv", columns, with_gap)
    local saved = scratch.saved("again.csv", columns)
    assert.same(columns, scratch.load("again.csv", saved, RATINGS):totable())
  end)

  it("takes its columns by name or number", function()
    local options = { format = "ratings", user = "b", item = 3, rating = "a" }
    local ratings = scratch.load("named.csv", "a,b,c\n5,u,i\n", options)
    assert.same({ user = { "u" }, item = { "i" }, rating = { 5 } }, ratings:totable())
  end)

  it("takes TRUE and FALSE for 1 and 0, and a mark as it is told", function()
    local votes = scratch.load("votes.csv", "user,item,rating\n1,2,TRUE\n2,2,FALSE\n", RATINGS)
    assert.same({ 1, 0 }, votes.values:totable())
    local told = { format = "ratings", thousands = "." }
    assert.same({ 1200, 900 }, scratch.load("a.csv", "1;2;1.200\n2;2;900\n", told).values:totable())
  end)

  it("holds likes if it has no ratings", function()
    for _, text in ipairs({
      "1,a\n1,b\n2,a\n",
      "who,what\n1,a\n1,b\n2,a\n",
      "user,item,timestamp\n1,a,9\n1,b,8\n2,a,7\n",
      ",item_id,user_id\n0,a,1\n1,b,1\n2,a,2\n",
    }) do
      local likes = quietly(scratch.load, "likes.csv", text, RATINGS)
      assert.same({ user = { "1", "1", "2" }, item = { "a", "b", "a" } }, likes:totable())
      local saved = scratch.saved("again.csv", likes)
      assert.same(likes:totable(), scratch.load("again.csv", saved, RATINGS):totable())
    end
    assert.equal(2, #scratch.load("words.csv", "ann,tea\nbo,tea\n", RATINGS))
    assert.is_true(scratch.load("u.data", "1 2 3\n", { rating = false }).are_likes)
  end)

  it("is read like an earlier one, by its names or else by its places", function()
    local told = { format = "ratings", user = 3, item = "b", rating = 1, encoding = "latin1" }
    local like = { like = scratch.load("first.csv", "a,b,c\n5,i,u\n", told):take({ 1 }) }
    for text, rating in pairs({
      ["c,x,a,b\n\xE9,0,4,j\n"] = { 4 },
      ["4,j,\xE9\n"] = { 4 },
      ["b,c,x\nj,\xE9,0\n"] = false,
    }) do
      local wanted = { user = { "é" }, item = { "j" }, rating = rating or nil }
      assert.same(wanted, scratch.load("next.csv", text, like):totable())
    end
    scratch.refuses('there is no column "c"', "next.csv", "a,b,d\n5,i,u\n", like)
  end)

  it("is refused with the line at fault", function()
    for message, text in pairs({
      ['line 3: the rating "good" is not a finite'] = "user,item,rating\n1,2,3\n1,3,good\n",
      ['line 1: the rating "NA" is not'] = "a,b,NA\na,c,3\n",
      ['line 2: the rating "inf" is not'] = "1::2::3\n1::3::inf\n",
      ["line 2: the item is empty"] = "1,2,3\n1,,3\n1,4,3\n",
      ["line 3: expected 3 cells, got 4"] = "1,2,3\n1,3,3\n1,4,3,5\n",
      ["line 2: expected 4 cells, got 3"] = "1::2::3::9\n1::3::3",
      ["expected the item in column 2, but there are 1"] = "1\n3\n",
      ["column 3 seems to hold times"] = "1,2,881250949\n3,4,891717742\n",
      ["or rating = false for likes"] = "user,item,timestamp,event\n1,2,3,4\n",
      ['whether "ann" and "tea" name the columns'] = "ann,tea\nbo,jam\n",
      ["cannot tell which column is the user"] = "rating,who,item\n1,2,3\n",
      ['"9.78031E+12" has lost digits'] = "user,isbn,rating\n1,9.78031E+12,3\n",
      ["line 4: the item is empty"] = "1,2,3\n1,3,3\n1,4,3\nAll,,4\n",
      ["could part thousands or decimals"] = "1;2;1.200\n2;2;900\n",
      ["line 1: column 3 has no name of ratings"] = "user_id,item_id,quantity\n1,2,3\n",
      ["line 3: column 3 has no name of ratings"] = "kunde,ware,preis\n1,2,3\n1,3,7.99\n",
      ["a header but no rows"] = "user,item,rating\n",
      ["it is empty"] = "\n",
    }) do
      scratch.refuses(message, "bad.csv", text, RATINGS)
    end
  end)

  it("has its titles read in each MovieLens form", function()
    local titles = { ["1"] = "Lion, The: A Tale (1999)", ["2"] = "Café" }
    local LATIN = { format = "titles", encoding = "latin1" }
    local csv = 'movieId,title,genres\n1,"Lion, The: A Tale (1999)",A|B\n2,Caf\xE9,C\n'
    assert.same(titles, scratch.load("movies.csv", csv, LATIN))
    assert.same(
      titles,
      scratch.load("movies.dat", "1::Lion, The: A Tale (1999)::A|B\n2::Caf\xE9::C", LATIN)
    )
    assert.same(
      titles,
      scratch.load("u.item", "1|Lion, The: A Tale (1999)||0\n2|Caf\xE9||1\n", LATIN)
    )
    scratch.refuses("line 2: item 1 already has another title", "u.item", "1|A\n1|B\n")
  end)
end)

describe("sgbl.ratings", function()
  local function repeated(treatment)
    return quietly(sgbl.ratings, {
      user = { 1, "1", 2, 1.0, 2, 3 },
      item = { "a", "a", "a", "a", "a", "b" },
      rating = { 1, 2, 4, 6, 5, 3 },
      duplicates = treatment,
    })
  end

  it("treats duplicates as it is told, and keeps the last by default", function()
    assert.same({ 6, 5, 3 }, repeated().values:totable())
    assert.same({ "1", "2", "3" }, repeated("mean"):totable().user)
    assert.same({ 3, 4.5, 3 }, repeated("mean").values:totable())
    assert.equal(6, #repeated("keep"))
    files.assert_fails("ratings 1 and 2 are both by user 1 of item a", repeated, "error")
  end)

  it("takes the texts of a text column, and never its codes", function()
    local X = sgbl.matrix({ { 2, 7 }, { 1, 8 } })
    X:set_labels({ names = { "who", "what" }, levels = { who = { "ann", "bo" } } })
    local who, what = X:column("who"), X:column("what")
    assert.same({ "bo", "ann" }, sgbl.ratings({ user = who, item = what }):totable().user)
    files.assert_fails("holds text", sgbl.ratings, { user = what, item = what, rating = who })
  end)

  it("refuses ids that may have been rounded, and ratings that are not numbers", function()
    files.assert_fails(
      "as user 1",
      sgbl.ratings,
      { user = { 2 ^ 53 }, item = { 1 }, rating = { 1 } }
    )
    files.assert_fails(
      "as rating 1",
      sgbl.ratings,
      { user = { 1 }, item = { 1 }, rating = { 0 / 0 } }
    )
    files.assert_fails(
      "got 2 users",
      sgbl.ratings,
      { user = { 1, 2 }, item = { 1 }, rating = { 1 } }
    )
  end)

  it("splits into parts that hold each rating once, and only their own ids", function()
    local rows = sgbl.range(50)
    local train, test =
      sgbl.ratings({ user = rows % 7, item = rows, rating = rows }):split({ seed = 1 })
    assert.same({ 45, 5, 45, 5 }, { #train, #test, #train.items, #test.items })
    assert.same(rows:totable(), sgbl.concat({ train.values, test.values }):sort():totable())
    local columns = test:totable()
    for row, value in ipairs(columns.rating) do
      assert.same(
        { value % 7, value },
        { tonumber(columns.user[row]), tonumber(columns.item[row]) }
      )
    end
  end)
end)
