"""Operations with which people settle what waits for them."""
