local files = require("support.files")
local fs = require("sgbl.native.fs")
local program = require("support.program")

local NAN = 0 / 0
local scratch = files.scratch()
teardown(scratch.remove)

local function npy(type, order, shape, bytes)
  local form = "{'descr': '%s', 'fortran_order': %s, 'shape': %s, }\n"
  return "\147NUMPY\1\0" .. string.pack("<s2", form:format(type, order, shape)) .. bytes
end

describe("every format", function()
  math.randomseed(1)
  local rows = { { 0.1, -1 / 0, 1 / 0 }, { NAN, 5e-324, 1.7976931348623157e308 }, { 1e22, 0, -7 } }
  for row = 4, 100 do
    rows[row] = { math.random(), string.unpack("d", string.pack("j", math.random(0))), row }
  end
  local X = sgbl.matrix(rows)

  for _, extension in ipairs({ "csv", "tsv", "txt", "npy", "npz", "json", "idx", "mtx" }) do
    it("gives doubles back exactly as " .. extension, function()
      files.assert_values(rows, scratch.round_trip("a." .. extension, X))
      files.assert_values(rows, scratch.round_trip("a." .. extension:upper() .. ".gz", X))
      assert.equal("\31\139", scratch.saved("a." .. extension .. ".gz", X):sub(1, 2))
      local signed = { { -0.0, 1 }, { 2, 3 } }
      files.assert_values(signed, scratch.round_trip("a." .. extension, sgbl.matrix(signed)))
    end)
  end

  it("reads a damaged file or names it, and never crashes", function()
    local counts = sgbl.matrix({ { 1, 0, 2 }, { 0, 30, 4 } })
    local samples = {
      csv = { { a = 1.5, b = "x, y" }, { a = 2, b = "z" } },
      libsvm = { X = counts, y = { 1, -1 } },
      mtx = counts:to("sparse"),
      npz = { S = counts:to("sparse"), rng = sgbl.rng(1) },
    }
    local refused = 0
    for _, name in ipairs({
      "csv",
      "txt",
      "npy",
      "npz",
      "json",
      "idx",
      "mtx",
      "uci",
      "ldac",
      "libsvm",
    }) do
      local bytes = scratch.saved("sound." .. name, samples[name] or counts)
      for _ = 1, 150 do
        local at = math.random(#bytes)
        local rest = math.random(4) == 1 and "" or bytes:sub(at + math.random(0, 2))
        local damaged = bytes:sub(1, at - 1) .. string.char(math.random(0, 255)) .. rest
        local succeeded, message = pcall(scratch.load, "damaged." .. name, damaged)
        if not succeeded then
          assert.matches("sgbl.load: " .. scratch.path("damaged"), message, 1, true)
          refused = refused + 1
        end
      end
    end
    assert.is_true(refused > 750)
  end)
end)

describe("sgbl.load and sgbl.save", function()
  it("take the format from an option, and name the choices", function()
    files.assert_values({ { 0, 2 } }, scratch.load("ap.dat", "1 1:2\n", { format = "ldac" }))
    scratch.refuses('tells no format; give format = one of "', "ap.dat", "")
    scratch.refuses('did you mean "ldac"', "ap.dat", "", { format = "lda-c" })
    scratch.refuses('unknown option "headers"; did you mean "header"', "a.csv", "", { headers = 1 })
  end)

  it("take ~/ for the home folder", function()
    program.run({ "-e", 'sgbl.save("~/home.csv", { 4 })' }, { env = { HOME = scratch.folder } })
    assert.equal("4\n", program.read_file(scratch.path("home.csv")))
  end)

  it("name a path that cannot be used", function()
    files.assert_fails("none.csv: No such file", sgbl.load, scratch.path("none.csv"))
    files.assert_fails("it is a folder", sgbl.load, scratch.folder, { format = "csv" })
    files.assert_fails("cannot write", sgbl.save, scratch.path("none/a.csv"), { 1 })
    files.assert_fails("No space left", sgbl.save, "/dev/full", { 1 }, { format = "csv" })
  end)

  it("leave the old file, and nothing else, when writing fails half way", function()
    local place <close> = files.scratch()
    local X = sgbl.matrix({ { 1 }, { 7 } })
    X:set_labels({ names = { "k" }, levels = { k = { "a" } } })
    local path = place.write("a.csv", "old")
    files.assert_fails("row 2, column 1 holds 7", sgbl.save, path, X)
    assert.equal("old", program.read_file(path))
    assert.same({ "a.csv" }, fs.list(place.folder))
  end)

  it("keep a link a link, the permissions, and what stdout holds already", function()
    local result = program.shell(
      [[
      echo > real.csv; chmod 600 real.csv; ln -s real.csv link.csv; echo first > log
      "$SGBL" -e 'sgbl.save("link.csv", {5}) sgbl.save("/dev/stdout", {6}, {format="csv"})' >> log
      stat -c %a real.csv; cat real.csv log]],
      { folder = scratch.folder }
    )
    assert.equal("600\n5\nfirst\n6\n", result.stdout)
  end)

  it("notice gzip data that is cut off or damaged", function()
    local bytes = scratch.saved("a.csv.gz", sgbl.range(1000))
    scratch.refuses("gzip data is cut off", "b.csv.gz", bytes:sub(1, -20))
    scratch.refuses("gzip data is damaged", "b.csv.gz", bytes:sub(1, -9) .. "crc!" .. bytes:sub(-4))
  end)

  it("refuse a small file that unpacks to a huge one", function()
    fs.write_atomically(scratch.path("member.gz"), ("1"):rep(1 << 20))
    local bomb = program.read_file(scratch.path("member.gz")):rep(100)
    scratch.refuses("unpacks to over 200 times its size", "bomb.csv.gz", bomb)
  end)
end)

describe("NPY", function()
  it("reads each kind of number, in either byte order", function()
    for type, case in pairs({
      ["|b1"] = { "\0\1", { 0, 1 } },
      ["|i1"] = { "\128\127", { -128, 127 } },
      [">i2"] = { string.pack(">i2i2", -300, 2), { -300, 2 } },
      ["<u4"] = { string.pack("<I4I4", 4e9, 1), { 4e9, 1 } },
      ["<i8"] = { string.pack("<i8i8", math.mininteger, -5), { -2 ^ 63, -5 } },
      ["<f2"] = { string.pack("<I2I2", 0xC100, 0x0001), { -2.5, 2 ^ -24 } },
      [">f4"] = { string.pack(">ff", 0.25, 1 / 0), { 0.25, 1 / 0 } },
      [">f8"] = { string.pack(">dd", 0.1, NAN), { 0.1, NAN } },
    }) do
      files.assert_values(case[2], scratch.load("a.npy", npy(type, "False", "(2,)", case[1])))
    end
    assert.equal(7, scratch.load("a.npy", npy("|u1", "False", "()", "\7")))
  end)

  it("reads Fortran order, and flattens further axes by rows", function()
    local bytes = "\1\2\3\4\5\6\7\8\9\10\11\12"
    local X = scratch.load("a.npy", npy("|u1", "True", "(2, 2, 3)", bytes))
    files.assert_values({ { 1, 5, 9, 3, 7, 11 }, { 2, 6, 10, 4, 8, 12 } }, X)
  end)

  it("writes what NumPy documents", function()
    local bytes = scratch.saved("a.npy", sgbl.matrix({ { 1, 2, 3 } }):to("float"))
    local header = "{'descr': '<f4', 'fortran_order': False, 'shape': (1, 3), }"
    assert.equal(
      "\147NUMPY\1\0v\0" .. header .. (" "):rep(117 - #header) .. "\n",
      bytes:sub(1, 128)
    )
    assert.equal(string.pack("<fff", 1, 2, 3), bytes:sub(129))
  end)

  it("refuses pickles, false sizes and integers that would change", function()
    scratch.refuses("its type is '|O'", "a.npy", npy("|O", "False", "(1,)", "cos\nsystem\n"))
    scratch.refuses(
      "promises 1000000000000 values",
      "a.npy",
      npy("<f8", "False", "(1000000000000,)", "")
    )
    scratch.refuses("too large", "a.npy", npy("<f8", "False", "(1000000000000, 0)", ""))
    scratch.refuses("cut off", "a.npy", npy("|u1", "False", "(3,)", "\1\2"))
    scratch.refuses("more than its header says", "a.npy", npy("|u1", "False", "(1,)", "\1\2"))
    local odd = string.pack("<i8", (1 << 53) + 1)
    scratch.refuses(
      "no double equals the integer at row 1",
      "a.npy",
      npy("<i8", "False", "(1,)", odd)
    )
  end)
end)

describe("JSON", function()
  it("reads Stan's data", function()
    local data = scratch.load(
      "a.json",
      [=[{"N": 2, "y": [1.5, NaN, "-Inf", null, Infinity],
      "X": [[1, 2, 3], [4, 5, 6]], "cube": [[[1], [2]], [[3], [4]]], "ragged": [[1], [2, 3]],
      "words": ["a \" NaN", "b"], "flag": true, "none": []}]=]
    )
    assert.equal("integer", math.type(data.N))
    files.assert_values({ 1.5, NAN, -1 / 0, NAN, 1 / 0 }, data.y)
    files.assert_values({ { 1, 2, 3 }, { 4, 5, 6 } }, data.X)
    files.assert_values({ { 3 }, { 4 } }, data.cube[2])
    files.assert_values({ 2, 3 }, data.ragged[2])
    assert.same({ { 'a " NaN', "b" }, true, 0 }, { data.words, data.flag, #data.none })
  end)

  it("writes whole numbers as Stan's integers", function()
    local text = scratch.saved("a.json", { y = sgbl.vector({ 1, 2.5, 1 / 0 }), N = 3, M = 4 / 2 })
    assert.equal('{"M": 2, "N": 3, "y": [1, 2.5, "Inf"]}\n', text)
  end)

  it("refuses bad syntax, deep nesting and what it cannot hold", function()
    scratch.refuses("line 2: not valid JSON", "a.json", '{"a": 1,\n"b": [1,]\n}')
    scratch.refuses("duplicate", "a.json", '{"a": 1, "a": 2}')
    scratch.refuses("nested more than 200 deep", "a.json", ("["):rep(1e6))
    local loop = {}
    loop.self = loop
    files.assert_fails("contains itself", scratch.saved, "a.json", loop)
    files.assert_fails("list without gaps", scratch.saved, "a.json", { 1, a = 2 })
    files.assert_fails("cannot hold a function", scratch.saved, "a.json", { print })
  end)
end)

describe("IDX and CIFAR-10", function()
  it("read and write IDX", function()
    local bytes = string.pack(">I4I4I4I4", 0x803, 2, 1, 2) .. "\0\1\2\255"
    files.assert_values({ { 0, 1 }, { 2, 255 } }, scratch.load("t10k-images-idx3-ubyte", bytes))
    assert.equal(string.pack(">I4I4i2i2", 0xB01, 2, -1, 300), scratch.saved("a.idx", { -1, 300 }))
    scratch.refuses("cut off", "a.idx", bytes:sub(1, -2))
    scratch.refuses("promises", "a.idx", string.pack(">I4I4I4", 0x802, 1e6, 1e6))
    scratch.refuses("not an IDX file", "a.idx", "<html>")
  end)

  it("read and write CIFAR-10", function()
    local bytes = "\9" .. ("\1\2\255"):rep(1024) .. "\0" .. ("\7"):rep(3072)
    local batch = scratch.load("data_batch_1.bin", bytes)
    files.assert_values({ 9, 0 }, batch.y)
    assert.same({ 3072, 255, 7 }, { batch.X.cols, batch.X[1][3072], batch.X[2][1] })
    assert.equal(bytes, scratch.saved("a.bin", batch))
    scratch.refuses("image 2 has 3072 bytes", "a.bin", bytes:sub(1, -2))
    files.assert_fails("whole numbers", scratch.saved, "a.bin", { X = batch.X / 255, y = batch.y })
  end)
end)

describe("sparse formats", function()
  local counts = { { 2, 0, 1 }, { 0, 0, 0 }, { 0, 5, 0 } }
  local banner = "%%MatrixMarket matrix "

  for name, text in pairs({
    ["a.ldac"] = "2 0:2 2:1\n0\n1 1:5\n",
    ["docword.a.txt"] = "3\n3\n3\n1 1 2\n1 3 1\n3 2 5\n",
    ["a.mtx"] = banner .. "coordinate real general\n3 3 3\n1 1 2\n1 3 1\n3 2 5\n",
  }) do
    it("read and write " .. name, function()
      local X = scratch.load(name, text)
      assert.equal("sparse", X.storage)
      files.assert_values(counts, X)
      assert.equal(text, scratch.saved(name, X))
      assert.equal(5, scratch.round_trip(name, X:slice(2, 3))[2][2])
    end)
  end

  it("read and write LIBSVM", function()
    local data = scratch.load("a.libsvm", "# note\n+1 3:1 1:2 \n-1\n0.5 2:5 # more\n")
    files.assert_values(counts, data.X)
    files.assert_values({ 1, -1, 0.5 }, data.y)
    assert.equal("1 1:2 3:1\n-1\n0.5 2:5\n", scratch.saved("a.svm", { X = counts, y = data.y }))
    files.assert_values({ { 0, 5, 0 } }, scratch.load("a.svm", "1 2:5", { cols = 3 }).X)
    files.assert_values({ { 4, 5 } }, scratch.load("a.svm", "1 0:4 1:5").X)
    files.assert_values({ { 0, 5 } }, scratch.load("a.svm", "1 1:5", { zero_based = true }).X)
  end)

  it("read the other forms of Matrix Market", function()
    for text, expected in pairs({
      ["coordinate pattern symmetric\n% note\n2 2 2\n2 1\n2 2\n"] = { { 0, 1 }, { 1, 1 } },
      ["coordinate integer skew-symmetric\n2 2 1\n2 1 3\n"] = { { 0, -3 }, { 3, 0 } },
      ["coordinate real general\n1 2 3\n1 2 1\n1 1 4\n1 2 2\n"] = { { 4, 3 } },
      ["array real general\n2 3\n1\n2\n3\n4\n5\n6\n"] = { { 1, 3, 5 }, { 2, 4, 6 } },
      ["array real symmetric\n2 2\n1\n2\n3\n"] = { { 1, 2 }, { 2, 3 } },
    }) do
      files.assert_values(expected, scratch.load("a.mtx", banner .. text))
    end
  end)

  it("name the line of a fault, and refuse false sizes", function()
    scratch.refuses("line 2: the line promises 2 words, but has 1", "a.ldac", "0\n2 1:1\n")
    scratch.refuses("line 1: a word cannot occur -1 times", "a.ldac", "1 1:-1\n")
    scratch.refuses("expected an index from 0 to 2", "a.ldac", "1 3:1\n", { cols = 3 })
    scratch.refuses("line 1: index 2 occurs twice", "a.svm", "1 2:1 2:3\n")
    scratch.refuses(
      "the index 2, counted from 0, is past the 2 columns",
      "a.svm",
      "1 0:1 2:3\n",
      { cols = 2 }
    )
    scratch.refuses('line 4: expected a row from 1 to 2, got "0"', "a.uci", "2\n2\n1\n0 1 1\n")
    scratch.refuses("promises 2 entries, but there are 1", "a.uci", "2\n2\n2\n1 1 1\n")
    for text, message in pairs({
      ["coordinate complex general\n"] = "real, integer or pattern",
      ["coordinate real general\n1000000000000 1 0\n"] = "expected a number of rows from 0 to",
      ["coordinate real general\n2000000000 1 0\n"] = "rows are too many for 0 entries",
      ["coordinate real symmetric\n2 2 2\n1 2 1\n2 1 1\n"] = "given twice",
      ["array real general\n1000000 1000000\n1\n"] = "promises 1000000000000 values",
      ["array real general\n2 1\n1\n"] = "cut off at row 2",
    }) do
      scratch.refuses(message, "a.mtx", banner .. text)
    end
  end)
end)

describe("saving IDX", function()
  it("refuses text, which would be left as bare codes", function()
    local folder <close> = files.scratch()
    local X = folder.load("t.csv", "town,x\nOslo,1\nLund,5\n")
    files.assert_fails("IDX", sgbl.save, folder.path("t.idx"), X)
  end)
end)
