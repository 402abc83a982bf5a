local files = require("support.files")

describe("text in a file", function()
  local scratch = files.scratch()
  teardown(scratch.remove)

  local function utf16(latin1)
    return "\xFF\xFE" .. latin1:gsub(".", "%0\0")
  end

  it("is decoded as the option says", function()
    local text = "city,gr\xF6\xDFe\r\nK\xF6ln,2.5\r\n"
    for encoding, bytes in pairs({ ["windows-1252"] = text, ["UTF-16"] = utf16(text) }) do
      local X = scratch.load("t.csv", bytes, { encoding = encoding })
      assert.same({ names = { "city", "größe" }, levels = { city = { "Köln" } } }, X:labels())
    end
    scratch.refuses('"klingon" is unknown', "t.csv", text, { encoding = "klingon" })
    scratch.refuses("not the name of an encoding", "t.csv", text, { encoding = "UTF-8//IGNORE" })
  end)

  it("is decoded, or refused with its line, by every reader", function()
    for name, text in pairs({
      ["t.csv"] = "a\n1\n",
      ["t.txt"] = "1 2\n3 4\n",
      ["t.json"] = "[1,\n2]\n",
      ["t.svm"] = "1 1:1\n2 1:1\n",
      ["t.ldac"] = "1 0:1\n1 0:2\n",
      ["t.mtx"] = "%%MatrixMarket matrix array real general\n1 1\n5\n",
      ["t.uci"] = "1\n1\n1\n1 1 1\n",
      ["u.data"] = "1 1 5\n2 1 3\n",
    }) do
      assert.equal(
        type(scratch.load(name, text)),
        type(scratch.load(name, utf16(text), { encoding = "UTF-16" }))
      )
      local message = "line 2: these bytes are not text in UTF-8; give the file's encoding"
      scratch.refuses(message, name, (text:gsub("\n", "\n\xE9", 1)))
    end
  end)

  it("may have a letter across the end of a buffer, but not across that of the file", function()
    for shift = 1, 3 do
      local X = scratch.load("t.csv", ("k"):rep(shift) .. "\n" .. ("東京\n"):rep(45000))
      assert.same({ 45000, { "東京" } }, { X.rows, X:levels(1) })
    end
    scratch.refuses(
      "line 45002: these bytes",
      "t.csv",
      "k\n" .. ("東京\n"):rep(45000) .. "\xE6\x9D"
    )
  end)

  it("is streamed from any place, in any encoding", function()
    local lines = {}
    for row = 1, 900 do
      lines[row] = ("caf\xE9 "):rep(row % 7 + 1) .. (" "):rep(400) .. "\n"
    end
    local path = scratch.write("t.txt", utf16(table.concat(lines)))
    local corpus = sgbl.corpus(path, { format = "documents", encoding = "UTF-16" })
    for _, row in ipairs({ 800, 300, 1, 600, 900 }) do
      assert.equal(row % 7 + 1, corpus:read(row, row):sum())
    end
  end)
end)
