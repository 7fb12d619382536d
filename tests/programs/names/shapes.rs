// Spends its time in Square::area, inlined through a trait into shapes::total.
use std::hint::black_box;

trait Shape {
    fn area(&self) -> u64;
}

struct Square<T>(T);

impl<T: Copy + Into<u64>> Shape for Square<T> {
    #[inline(always)]
    fn area(&self) -> u64 {
        (0..1000).fold(0, |sum, _| black_box(sum + self.0.into()))
    }
}

#[inline(never)]
fn total<S: Shape>(shape: &S) -> u64 {
    (0..200_000).map(|_| shape.area()).sum()
}

fn main() {
    black_box(total(&Square(black_box(3u32))));
}
