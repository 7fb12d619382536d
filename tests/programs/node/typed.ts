interface Cell {
  value: number;
}

// Types, comments and blank lines are dropped, so no line stays where it is.
type Cells = Cell[];

function sumCells(cells: Cells): number {
  let sum = 0;

  for (let i = 0; i < 1e6; i++) sum = (sum * 31 + cells[i & 1].value) & 0xffffff; // hot line
  return sum;
}

declare const process: { cpuUsage(): { user: number } };
while (process.cpuUsage().user < 4e5) sumCells([{ value: 1 }, { value: 2 }]);
