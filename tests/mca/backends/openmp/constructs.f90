! One of each kind of construct in Fortran. A comment that ends a construct's line is the tests' name
! for it.
module solver
    use omp_lib
    implicit none
    integer :: cells(100) = 0
contains
    subroutine share()
        integer :: i
        !$omp parallel do schedule(dynamic)
        do i = 1, 100
            cells(i) = i
        end do
        !$omp parallel sections
        !$omp section
        cells(1) = 0
        !$omp section
        cells(2) = 0
        !$omp end parallel sections
    end subroutine

    subroutine spawn()
        integer :: i
        integer, allocatable :: copied(:)
        copied = [1, 2, 3]
        !$omp parallel
        !$omp single
        do i = 1, 10
            !$omp task depend(inout: cells(1)) firstprivate(copied) ! link
            cells(1) = cells(1) + sum(copied)
            !$omp end task
        end do
        !$omp taskwait
        !$omp taskloop num_tasks(4) ! part
        do i = 3, 100
            cells(i) = 1
        end do
        !$omp end single
        !$omp end parallel
    end subroutine

    subroutine contend()
        integer(omp_lock_kind) :: lock
        call omp_init_lock(lock)
        !$omp parallel num_threads(2)
        if (omp_get_thread_num() == 0) call omp_set_lock(lock)
        !$omp barrier
        if (omp_get_thread_num() == 0) then
            call sleep(1)
        else
            call omp_set_lock(lock)
        end if
        call omp_unset_lock(lock)
        !$omp end parallel
    end subroutine
end module

program constructs
    use solver
    call share()
    call spawn()
    call contend()
    print '(i0)', sum(cells)
end program
