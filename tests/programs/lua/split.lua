-- 60, 30 and 10% of the time: called plainly, in a coroutine, and under pcall.
local function spin(turns)
  local x = 0
  for i = 1, turns do x = (x + i) ~ 5 end
  return x
end

local function split_large() return spin(2400000) + 1 end
function split_medium() return spin(1200000) + 1 end
local module = {}
function module.split_small() return spin(400000) + 1 end

local resume = coroutine.wrap(function()
  while true do coroutine.yield(split_medium()) end
end)

while os.clock() < 2 do
  split_large()
  resume()
  pcall(module.split_small)
end
print("truth split_large 0.6\ntruth split_medium 0.3\ntruth split_small 0.1")
