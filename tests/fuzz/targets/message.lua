-- What one rank sends to another.
local native = require("sgbl.native.cluster")
local oracle = require("fuzz.oracle")

local TABLE, ARRAY, FLATTENED, END = "\6", "\7", "\8", "\0"
local KEY = "\5" .. string.pack("s8", "key")

local function message(outline, elements)
  return string.pack("s8", outline) .. ("\0"):rep(-#outline % 8) .. (elements or "")
end

local function array(rows, cols, storage)
  return ARRAY .. string.pack("I4I4I4I2I2", rows, cols, storage, cols == 1 and 1 or 0, 0)
end

local function as_it_is(value)
  return value
end

local target = { words = { KEY, TABLE:rep(50), array(0, 0, 0), "\xff\xff\xff\x7f" } }

function target.seeds()
  return {
    message(TABLE .. "\3" .. string.pack("j", 7) .. "\2\1\4" .. string.pack("n", 0.5) .. END),
    message(FLATTENED .. TABLE .. array(2, 1, 0) .. KEY .. END, string.pack("dd", 1, 2)),
    message(array(1, 3, 1), string.pack("ffff", 1, 2, 3, 0)),
    message(array(2, 3, 2), string.pack("jj", 5, 2)),
    -- Unsound ones, which must be refused.
    "",
    message(KEY:sub(1, -2)),
    message(array(1e9, 1e9, 0)),
    message(array(1, 1, 3), string.pack("d", 1)),
    message(TABLE .. "\2\4" .. string.pack("n", 0 / 0) .. END),
    message(TABLE:rep(4000)),
  }
end

function target.run(bytes)
  local value =
    oracle.attempt("message", native.decode, require("fuzz.message_of")(bytes), as_it_is)
  if value ~= nil and oracle.is_small(value) then
    native.send(value, error, 0, 0)
    oracle.expect_same(value, native.decode(native.receive(0, 0, 0, ""), error))
  end
end

return target
