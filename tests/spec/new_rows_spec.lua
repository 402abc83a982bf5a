-- Storing a model, or reordering, subsetting or respelling the new rows, changes no prediction.
local files = require("support.files")
local quietly = require("support.posteriors").quietly
local scripts = require("support.model_scripts")

local ROWS, TRIALS = 40, 4
local WORDS = { "ant", "bée", "cod", "eel", "fox", "gnu", "hen" }

-- Writes some of the records, with columns in any order and in one of several spellings.
local function write_variant(scratch, rng, records, names, spell)
  local rows = rng:permutation(#records, rng:integer(1, #records)):totable()
  local order, mark = rng:permutation(#names), ({ ",", ";", "\t" })[rng:integer(1, 3)]
  local quote, lines = rng:uniform() < 0.5 and '"' or "", {}
  for line = 0, #rows do
    local cells = {}
    for place, col in ipairs(order) do
      local cell = line == 0 and names[col] or spell(records[rows[line]][names[col]], rng)
      cells[place] = quote .. cell .. quote
    end
    lines[line + 1] = table.concat(cells, mark) .. (quote == "" and "\n" or "\r\n")
  end
  return scratch.write("new.csv", table.concat(lines)), rows
end

local function spell_rating(value, rng)
  return math.type(value) == "integer" and rng:uniform() < 0.5 and value .. ".0" or value
end

-- Unknown words shift the codes that the new file would give the others.
local function spell_text(value, rng)
  if type(value) ~= "string" then
    return value
  end
  local words = { "aardvark" }
  for word in value:gmatch("%S+") do
    table.insert(words, rng:integer(1, #words), rng:uniform() < 0.5 and word:upper() or word)
  end
  return table.concat(words, rng:uniform() < 0.5 and "  " or ". ")
end

local function applied(scratch, script, path, column)
  scripts.output(scratch, script, ("%s --load results/%s.npz"):format(path, script))
  return quietly(sgbl.load, scratch.path("results/" .. script .. "_applied.csv")):column(column)
end

describe("predictions stay the same", function()
  local scratch, rng

  before_each(function()
    scratch, rng = files.scratch(), sgbl.rng(1)
  end)

  after_each(function()
    scratch.remove()
  end)

  for column, names in pairs({ mean = { "who", "what", "how" }, score = { "who", "what" } }) do
    it("for a factorization and recommend.lua: " .. column, function()
      local records = {}
      for row, cell in ipairs(rng:permutation(80, ROWS):totable()) do
        cell = math.tointeger(cell)
        records[row] = { who = cell % 8, what = "i" .. cell // 8, how = rng:integer(1, 5) }
      end
      sgbl.save(scratch.path("all.csv"), records, { columns = names })
      local all = quietly(sgbl.load, scratch.path("all.csv"), { format = "ratings" })
      local model = sgbl.models.matrix_factorization({ rank = 2, seed = 1 })
      quietly(model.fit, model, all:take(sgbl.range(20)), { epochs = 6 })
      local stored, expected = scratch.round_trip("model.npz", model), model:predict(all).mean
      scripts.output(scratch, "recommend", "all.csv --rank 2 --epochs 6")
      local by_script = applied(scratch, "recommend", "all.csv", column)
      assert.is_true(expected:sd() > 0 and by_script:sd() > 0)

      for _ = 1, TRIALS do
        local path, rows = write_variant(scratch, rng, records, names, spell_rating)
        local new, X = sgbl.load(path, { like = stored }), quietly(sgbl.load, path)
        files.assert_values(expected:take(rows), stored:predict(new).mean)
        local columns = { user = X:column("who"), item = X:column("what") }
        files.assert_values(expected:take(rows), stored:predict(columns).mean)
        files.assert_values(by_script:take(rows), applied(scratch, "recommend", path, column))
      end
    end)
  end

  it("for a topic model and lda.lua", function()
    local records, texts = {}, {}
    for row = 1, ROWS do
      local words = {}
      for place = 1, 5 do
        words[place] = WORDS[rng:integer(1, 4) + 3 * (row % 2)]
      end
      texts[row] = table.concat(words, " ")
      records[row] = { id = row, text = texts[row] }
    end
    sgbl.save(scratch.path("all.csv"), records)
    local all = scratch.load("all.txt", table.concat(texts, "\n"), { format = "documents" })
    local lda = sgbl.models.lda({ topics = 2, words = all.cols + 2, seed = 1 })
    lda:fit(all, { iterations = 5, seed = 1 })
    local stored, GIBBS = scratch.round_trip("lda.npz", lda), { gibbs_steps = 6, seed = 1 }
    local shares, means = lda:transform(all), lda:predict(all, GIBBS)
    scripts.output(scratch, "lda", "all.csv --topics 2 --methods svi --epochs 3")
    local by_script = sgbl.load(scratch.path("results/lda_rows.csv")):column("topic_1")

    for _ = 1, TRIALS do
      local path, rows = write_variant(scratch, rng, records, { "id", "text" }, spell_text)
      files.assert_values(by_script:take(rows), applied(scratch, "lda", path, "topic_1"))
      local column, lines = quietly(sgbl.load, path):column("text"), {}
      for line, code in ipairs(column) do
        lines[line] = column:levels()[code] .. "\n"
      end
      local text = scratch.write("new.txt", table.concat(lines))
      local AS_TEXT = { format = "documents" }
      local streamed <close> = sgbl.corpus(text, AS_TEXT)
      local like = sgbl.load(text, { like = stored })
      for _, documents in ipairs({ column, sgbl.load(text, AS_TEXT), like, streamed }) do
        files.assert_values(shares:take(rows), stored:transform(documents))
        files.assert_values(means:take(rows), (stored:predict(documents, GIBBS)))
      end
    end
  end)
end)

describe("a topic model", function()
  it("refuses counts whose numbers may stand for other words", function()
    local scratch <close> = files.scratch()
    local named = scratch.load("a.txt", "ant bee\n", { format = "documents" })
    local numbered = scratch.load("b.ldac", "1 1:2\n")
    local from_text = sgbl.models.lda({ topics = 1, words = 2, seed = 1 })
    from_text:step(named, { corpus_size = 1, learning_rate = 1 })
    files.assert_fails("numbers its words", from_text.transform, from_text, numbered)
    local nameless = sgbl.models.lda({ init = { { 1, 2 } } })
    files.assert_fails("knows only numbers", nameless.transform, nameless, named)
    local texts = scratch.load("c.csv", "id,text\n1,ant\n")
    files.assert_fails('"text" holds text', nameless.fit, nameless, texts)
  end)

  it("of lda.lua reads a new file as it was told to read the first", function()
    local scratch <close> = files.scratch()
    scratch.write("a.txt", "Export\nid;text\n" .. ("1;ant b\xE9e\n2;cod eel\n"):rep(5))
    local told = [[ --format csv --read 'encoding = "latin1", skip = 1' --topics 2 --methods vb]]
    scripts.output(scratch, "lda", "a.txt --test 0.5" .. told)
    local fitted = sgbl.load(scratch.path("results/lda_rows.csv")):column("topic_1")
    files.assert_values(fitted, applied(scratch, "lda", "a.txt", "topic_1"))
  end)

  it("of lda.lua counts neither ids nor labels as words", function()
    local scratch <close> = files.scratch()
    local lines = { "id,by,ant,bee,cod,eel,fox" }
    for row = 1, 12 do
      lines[row + 1] = row .. (row % 2 == 0 and ",Al,5,4,0,0,1" or ",Bo,0,0,6,3,1")
    end
    scratch.write("counts.csv", table.concat(lines, "\n"))
    scripts.assert_refused(scratch, '"by" may hold the documents', "lda", "counts.csv")
    scripts.assert_refused(scratch, "numbers the rows", "lda", "counts.csv --drop by")
    local printed = scripts.output(scratch, "lda", "counts.csv --drop 1,by --topics 2 --methods vb")
    assert.matches(" 5 words", printed)
    local fitted = sgbl.load(scratch.path("results/lda_rows.csv")):column("topic_1")
    files.assert_values(fitted, applied(scratch, "lda", "counts.csv", "topic_1"))
  end)
end)
