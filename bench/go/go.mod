module go-workloads

go 1.19
