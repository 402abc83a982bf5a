local scratch = require("fuzz.scratch")

return require("fuzz.reader")({
  format = "json",
  samples = function()
    return {
      '{"N": 3, "y": [1, 2.5, null], "X": [[1, 2], [3, -Inf]], "ok": true}',
      '[[[1], [2]], [[3], ["NaN"]], [], {}, "a\\"\\u00e9\\u0000", Infinity]',
      ("["):rep(190) .. ("]"):rep(190),
    }
  end,
  words = require("fuzz.words")({ "null", "true", "NaN", "+Inf", "\\ud83d", '"a":', "[[", "]]" }),
  again = function(value)
    -- Lua cannot tell {} from [], which is an empty vector.
    local text = scratch.saved("again.json", value)
    return text:find("[]", 1, true) and value or sgbl.load(scratch.path("again.json"))
  end,
})
