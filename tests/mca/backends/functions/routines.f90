! Routines outside modules and inside them, two of which have one name.
module grid
contains
  subroutine init()
  end subroutine
  subroutine refine()
    call init()
  end subroutine
end module

module mesh
contains
  subroutine init()
  end subroutine
end module

subroutine solve()
  use grid, only: refine
  use mesh, only: init
  call init()
  call step()
contains
  subroutine step()
    call refine()
  end subroutine
end subroutine

program app
  call solve()
end program
