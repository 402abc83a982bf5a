-- Small files that stand for huge or deeply nested ones. Each case has the file's `name` and
-- `bytes`, the `reader` and `format` to try, and the `cause` that the refusal must give.
local files = require("support.files")
local fs = require("sgbl.native.fs")
local program = require("support.program")

local TRILLION, MEBIBYTE = "1000000000000", 1 << 20
local NESTED, UNPACKS = "nested more than 200 deep", "unpacks to over 200 times its size"

local function gzip(bytes)
  local scratch <close> = files.scratch()
  fs.write_atomically(scratch.path("packed.gz"), bytes)
  return program.read_file(scratch.path("packed.gz"))
end

-- An archive with these bytes under each name. Gzip has the same packed form, between a header of
-- 10 bytes and the checksum and size.
local function zip(names, bytes, claimed_size)
  local packed = gzip(bytes)
  local body, checksum = packed:sub(11, -9), packed:sub(-8, -5)
  local entries, directory = "", ""
  for _, name in ipairs(names) do
    local sizes = string.pack("<I4I4I2I2", #body, claimed_size or #bytes, #name, 0)
    local facts = string.pack("<I2I2I2I4", 20, 0, 8, 0) .. checksum .. sizes
    directory = directory .. "PK\1\2\20\0" .. facts .. string.pack("<I10I4", 0, #entries) .. name
    entries = entries .. "PK\3\4" .. facts .. name .. body
  end
  local ending = string.pack("<I4I2I2I4I4I2", 0, #names, #names, #directory, #entries, 0)
  return entries .. directory .. "PK\5\6" .. ending
end

local function npy(type, shape)
  local header = ("{'descr': '%s', 'fortran_order': False, 'shape': (%s)}"):format(type, shape)
  return "\x93NUMPY\1\0" .. string.pack("<s2", header)
end

local function add_headers(add)
  local promise, market = "promises " .. TRILLION .. " values", "%%MatrixMarket matrix "
  local idx, too_many = string.pack(">I4I4I4", 0x802, 1e6, 1e6), 'got "' .. TRILLION
  add("rows.npy", npy("<f8", TRILLION .. ","), promise)
  add("rows.npy.gz", gzip(npy("<f8", TRILLION .. ",")), promise)
  add("empty_rows.npy", npy("<f8", TRILLION .. ", 0"), "at most 2147483647 rows")
  add("rows.npz", zip({ "a.npy" }, npy("<f8", TRILLION .. ",")), promise)
  add("rows.idx", idx, promise)
  add("rows.idx.gz", gzip(idx), promise)
  add("dense.mtx", market .. "array real general\n1000000 1000000\n1\n", promise)
  market = market .. "coordinate real general\n"
  add("rows.mtx", market .. TRILLION .. " 1 0\n", too_many)
  add("empty_rows.mtx", market .. "2000000000 1 0\n", "rows are too many")
  add("entries.mtx", market .. "9 9 " .. TRILLION .. "\n1 1 1\n", "promises " .. TRILLION)
  add("index.libsvm", "1 " .. TRILLION .. ":1\n", too_many)
  for _, reader in ipairs({ "load", "corpus" }) do
    local own = { reader = reader }
    add(reader .. "_rows.uci", TRILLION .. "\n1\n0\n", too_many, own)
    add(reader .. "_empty_rows.uci", "2000000000\n1\n0\n", "are too many", own)
    add(reader .. "_entries.uci", "1000\n1000000000\n" .. TRILLION, "promises " .. TRILLION, own)
    add(reader .. "_words.ldac", TRILLION .. " 0:1\n", too_many, own)
    add(reader .. "_index.ldac", "1 " .. TRILLION .. ":1\n", too_many, own)
  end
  local warmup = "# save_warmup = 1\n# num_warmup = " .. TRILLION .. "\na\n1\n"
  add("warmup.stan.csv", warmup, "no draws after warm-up")
  local rbm = '{"kind":"rbm","format":1,"state":{"visible":1000000,"hidden":1000000,'
    .. '"weights":[[1]],"visible_bias":[1],"hidden_bias":[1]}}'
  add("rbm.npz", zip({ "meta.json" }, rbm), "expected a 1000000 x 1000000 matrix as weights")
end

local function add_gzip_bombs(add, mebibytes)
  local function bomb(start, unit)
    return gzip(start) .. gzip(unit:rep(MEBIBYTE // #unit)):rep(mebibytes)
  end
  local zeros, lines = bomb("", "\0"), bomb("", "0\n")
  for _, format in ipairs({ "csv", "libsvm", "ldac" }) do
    add("lines." .. format .. ".gz", lines, UNPACKS)
  end
  add("lines.stan.csv.gz", bomb("a\n", "0\n"), UNPACKS)
  add("comments.stan.csv.gz", bomb("", "#\n"), UNPACKS)
  add("streamed.ldac.gz", lines, UNPACKS, { reader = "corpus" })
  add("one_line.csv.gz", bomb("", "0"), UNPACKS)
  add("words.gz", bomb("", "an "), UNPACKS, { format = "documents" })
  add("ratings.gz", bomb("", "1,2,3\n"), UNPACKS, { format = "ratings" })
  add("names.fasta.gz", bomb("", ">\nA\n"), UNPACKS)
  add("objects.json.gz", bomb("[", "{},"), UNPACKS)
  local entries = bomb("%%MatrixMarket matrix coordinate real general\n1 1 1\n", "1 1 1\n")
  add("entries.mtx.gz", entries, UNPACKS)
  add("zeros.bin.gz", zeros, UNPACKS)
  add("zeros.npz.gz", zeros, UNPACKS)
  -- The file's size would allow what this header claims.
  add("zeros.npy.gz", gzip(npy("|u1", mebibytes * 190000 .. ",")) .. zeros, UNPACKS)
end

local function add_zip_bombs(add, mebibytes)
  local names, entry = {}, npy("|u1", 4 * MEBIBYTE .. ",") .. ("\0"):rep(4 * MEBIBYTE)
  for number = 1, math.min(mebibytes // 4, 500) do
    names[number] = number .. ".npy"
  end
  add("entries.npz", zip(names, entry), "past the limit")
  add("understated.npz", zip(names, entry, 1000), "the file is cut off after 1000 bytes")
  add("objects.npz", zip({ "meta.json" }, "[" .. ("{},"):rep(MEBIBYTE) .. "0]"), UNPACKS)
end

local function add_nesting(add)
  local lists, objects = ("["):rep(100000), ('{"a":'):rep(100000)
  add("lists.json", lists, NESTED)
  add("objects.json", objects, NESTED)
  add("lists.json.gz", gzip(lists), NESTED)
  add("lists.npz", zip({ "meta.json" }, lists), NESTED)
end

-- The gzip bombs unpack to so many mebibytes, which must be 400 or more.
return function(mebibytes)
  local cases = {}
  local function add(name, bytes, cause, own)
    own = own or {}
    local case = { name = name, bytes = bytes, cause = cause }
    case.format, case.reader = own.format, own.reader or "load"
    cases[#cases + 1] = case
  end
  add_headers(add)
  add_gzip_bombs(add, mebibytes)
  add_zip_bombs(add, mebibytes)
  add_nesting(add)
  return cases
end
