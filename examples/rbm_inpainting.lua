-- Fills in the hidden part of pictures, by sampling with the known pixels clamped.
-- Usage: sgbl examples/rbm_inpainting.lua [OUTPUT]
-- Each picture is made of whole rows and columns, so a part of it tells much about the rest.
local output = arg[1] or "inpainting.png"
assert(not io.open(output), output .. " exists; give another name")
local SIDE, SHOWN = 8, 12
local rng = sgbl.rng(1)

local pixels = sgbl.range(0, SIDE * SIDE - 1)
local row_of, column_of = pixels // SIDE + 1, pixels % SIDE + 1

---@param count integer
---@return sgbl.Array
local function bars(count)
  local rows, columns = rng:bernoulli(0.2, count, SIDE), rng:bernoulli(0.2, count, SIDE)
  return sgbl.maximum(rows:columns(row_of), columns:columns(column_of))
end

local rbm = sgbl.rbm.new({ visible = SIDE * SIDE, hidden = 32, seed = 2 })
print(rbm:fit(bars(5000), { iterations = 1500, gibbs_steps = 10, seed = 3 }))

-- The lower right quarter is wiped out, and every other pixel is held at its value.
local pictures = bars(200)
local known = row_of:le(SIDE / 2) | column_of:le(SIDE / 2)
local filled =
  rbm:sample({ init = pictures:emul(known), clamp = known, gibbs_steps = 200, seed = 4 })

local missing = known:eq(0):find()
local truth = pictures:columns(missing)
local format = "%.1f%% of the missing pixels are right; leaving them blank gets %.1f%%"
print(format:format(100 * filled:columns(missing):eq(truth):mean(), 100 * truth:eq(0):mean()))

local originals = pictures:slice(1, SHOWN)
sgbl.plot.images(
  sgbl.concat({ originals, sgbl.where(known, originals, 0.5), filled:slice(1, SHOWN) }),
  {
    cols = SHOWN,
    colormap = "viridis",
    title = "Originals, what the RBM was shown, and what it filled in",
    file = output,
  }
)
print("wrote " .. output)
