-- For a target of word counts: sgbl.corpus must stream what sgbl.load gives at once.
local oracle = require("fuzz.oracle")

return function(path, options, loaded)
  local corpus <close> = oracle.attempt(path, sgbl.corpus, path, options)
  if corpus and corpus.rows <= 5000 then
    corpus:read(corpus.rows)
    local streamed = corpus:read(1)
    if oracle.is_small(streamed) then
      oracle.expect_same(loaded, streamed)
    end
  end
end
