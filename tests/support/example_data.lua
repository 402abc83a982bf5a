-- Small stand-ins for MNIST and Fashion-MNIST, so that examples which load them run quickly.
local lfs = require("lfs")
local program = require("support.program")

local SIDE, CLASSES = 28, 10
local IMAGES = { train = 300, t10k = 100 }

-- A cross, whose row tells the class and whose column changes from image to image.
local function image(class, number)
  local column = 4 + number * 7 % 19
  local plain = ("\0"):rep(column) .. "\128\255" .. ("\0"):rep(SIDE - column - 2)
  local above = 4 + 2 * class
  return plain:rep(above) .. ("\230"):rep(2 * SIDE) .. plain:rep(SIDE - above - 2)
end

-- Fills `root`, which is to be $SGBL_DATA.
return function(root)
  for _, name in ipairs({ "mnist", "fashion_mnist" }) do
    assert(lfs.mkdir(root .. "/" .. name))
    for part, count in pairs(IMAGES) do
      local images = { string.pack(">I4I4I4I4", 0x803, count, SIDE, SIDE) }
      local labels = { string.pack(">I4I4", 0x801, count) }
      for number = 1, count do
        table.insert(images, image(number % CLASSES, number))
        table.insert(labels, string.char(number % CLASSES))
      end
      local stem = ("%s/%s/%s"):format(root, name, part)
      program.write_file(stem .. "-images-idx3-ubyte", table.concat(images))
      program.write_file(stem .. "-labels-idx1-ubyte", table.concat(labels))
    end
  end
end
