"""What algorithms need to know of vectors, rotations, poses and states made of them."""
