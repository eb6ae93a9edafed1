module hallmark.example/backends/go

go 1.25
