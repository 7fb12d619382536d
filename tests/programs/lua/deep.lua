-- A stack that takes longer to walk than the time between samples.
local function dive(depth)
  if depth > 0 then return dive(depth - 1) + 1 end
  local x = 0
  for i = 1, 30000000 do x = (x + i) ~ 5 end
  return 0
end
dive(150000)
os.exit(7)
