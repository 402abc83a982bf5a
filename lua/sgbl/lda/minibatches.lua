---The documents of each iteration, as a pure function of the seed, so resuming needs no state.
---An epoch is cut into windows, each a random set of a file's blocks or the whole of a matrix. A
---window is shuffled and cut into batches of nearly equal size. Empty documents are left out.
local call_as = require("sgbl.base.call_as")
local corpus_native = require("sgbl.native.corpus")
local native = require("sgbl.native.lda")
local new_rng = require("sgbl.rng").rng
local seeds = require("sgbl.seeds")
local source = require("sgbl.lda.source")

---@class (private) sgbl.LdaBatches
---@field per_epoch integer
---@field at fun(iteration: integer): sgbl.Array? nil if a window has only empty documents

---@param count integer
---@param size integer
---@return integer
local function parts_needed(count, size)
  return (count - 1) // size + 1
end

---Part `index`, from 0, of nearly equal parts. None is empty.
---@param values sgbl.Array
---@param index integer
---@param parts integer
---@return sgbl.Array
local function part_of(values, index, parts)
  local first = index * #values // parts + 1
  return values:slice(first, math.max(first, (index + 1) * #values // parts))
end

---@param documents sgbl.LdaSource
---@param batch_size integer
---@param seed sgbl.Seed
---@return sgbl.LdaBatches
return function(documents, batch_size, seed)
  local corpus, windows = documents.corpus, 1
  if corpus then
    local blocks = math.max(source.WINDOW_BLOCKS, 2 * parts_needed(batch_size, corpus_native.BLOCK))
    windows = parts_needed(#corpus.blocks, blocks)
  end
  local per_window = parts_needed(parts_needed(documents.filled, windows), batch_size)
  local counts, rows, order, current = documents.matrix, nil, nil, nil

  ---@param window integer from 0, over all epochs
  local function load_window(window)
    if corpus and (windows > 1 or not counts) then
      local blocks = corpus.blocks
      if not corpus.is_gzipped then
        local rng = new_rng(seeds.child(seed, "blocks", window // windows))
        blocks = blocks:take(rng:permutation(#blocks))
      end
      -- The old window is garbage before the new one is read.
      counts, rows = nil, nil -- luacheck: ignore 311
      counts = source.read(documents, part_of(blocks, window % windows, windows):sort())
    end
    rows = rows or call_as(documents.caller, native.tokens, counts):find()
    order = rows:take(new_rng(seeds.child(seed, "order", window)):permutation(#rows))
    current = window
  end

  return {
    per_epoch = windows * per_window,
    at = function(iteration)
      local window = (iteration - 1) // per_window
      if window ~= current then
        load_window(window)
      end
      if #order == 0 then
        return nil
      end
      ---@cast counts sgbl.Array
      ---@cast order sgbl.Array
      local batch = counts:take(part_of(order, (iteration - 1) % per_window, per_window))
      return corpus and source.renumber(documents, batch) or batch
    end,
  }
end
