-- Text with one document a line. The same file may serve as the vocabulary or the stop words.
local scratch = require("fuzz.scratch")

return require("fuzz.reader")({
  format = "documents",
  options = {
    encoding = { "latin1", "UTF-16" },
    max_share = { 0.5 },
    max_words = { 1, 3 },
    min_documents = { 2 },
    min_length = { 1, 4 },
    stop_words = { { "the", "Don't" }, scratch.path("input") },
    vocabulary = { scratch.path("input"), { "ant", "new_york", "ANT", "" } },
  },
  samples = function()
    return {
      "The ant and the bee.\n\nDon't, ant! 42\n",
      "Ærø İstanbul STRAẞE e\u{301}te 東京 \u{1d400}\n" .. ("x"):rep(300) .. "\n",
      ("\n"):rep(256) .. "ant\n",
    }
  end,
  words = {
    "\r\n",
    "\xef\xbb\xbf",
    "\u{23a}",
    "\u{301}",
    "\u{ad}",
    "\u{200d}",
    "ไทย",
    "\u{10400}",
    "\xed\xa0\x80",
    "\xf8\x88",
  },
  also = require("fuzz.streamed"),
})
