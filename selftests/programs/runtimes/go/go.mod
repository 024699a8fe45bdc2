module points

go 1.18
