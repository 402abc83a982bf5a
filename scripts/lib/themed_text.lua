---Documents drawn from a topic model whose topics a reader can recognize.

local THEMES = {
  "bread butter oven flour salt soup garlic onion pepper dough simmer roast",
  "star planet orbit comet galaxy moon telescope eclipse nebula gravity light space",
  "guitar melody chord rhythm piano violin song tempo concert choir note score",
  "match goal team coach league referee striker season stadium score pitch field",
  "bank loan price market profit tax share bond budget interest note trade",
  "river forest meadow oak moss heron trail valley rain fern field light",
}
local FILLERS = "about after often other there which"

---@param documents integer
---@param length number the mean number of tokens
---@param seed integer
---@return sgbl.Array counts with the words as names
---@return integer topics
return function(documents, length, seed)
  local names, number_of, rows, cols, weights = {}, {}, {}, {}, {}
  for topic, theme in ipairs(THEMES) do
    local rank = 0
    for word in (theme .. " " .. FILLERS):gmatch("%a+") do
      if not number_of[word] then
        names[#names + 1] = word
        number_of[word] = #names
      end
      rank = rank + 1
      local entry = #rows + 1
      rows[entry], cols[entry], weights[entry] = topic, number_of[word], 1 / (rank + 3)
    end
  end
  local topics = sgbl.sparse(#THEMES, #names, rows, cols, weights):to("double")
  local rng = sgbl.rng(seed)
  local proportions = rng:dirichlet(sgbl.ones(#THEMES) / #THEMES, documents)
  local counts = rng:poisson(proportions * topics * (length / topics[1]:sum()))
  return counts:to("sparse"):set_labels({ names = names }), #THEMES
end
