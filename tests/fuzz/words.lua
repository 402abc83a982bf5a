-- Words for the dictionaries of the text formats. Returns them after a target's own.
-- stylua: ignore
local COMMON = {
  "\r\n", "\xef\xbb\xbf", "\x1a", "nan", "inf", "-Infinity", "1e308", "e-324", "1e999", "-0", "0.1",
  "2147483647", "2147483648", "4294967296", "9007199254740993", "18446744073709551616",
  "1000000000000", "8388608", "0x1p3",
}

return function(own)
  return table.move(COMMON, 1, #COMMON, #own + 1, own)
end
