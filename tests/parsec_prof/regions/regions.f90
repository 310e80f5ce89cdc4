! Regions in Fortran: by literal, by a padded variable, by handle, and during a pause.
program regions
  use parsec_prof
  implicit none
  character(len=32) :: name
  integer :: step, handle

  call parsec_prof_region_begin("all")
  handle = parsec_prof_region("by handle")
  do step = 1, 2
    write (name, "(a, i0)") "step ", step
    call parsec_prof_region_begin(name)
    call parsec_prof_region_begin(handle)
    call parsec_prof_region_end("by handle")
    call parsec_prof_region_end(trim(name))
  end do
  call parsec_prof_pause()
  call parsec_prof_region_begin(handle)
  call parsec_prof_region_end(handle)
  call parsec_prof_resume()
  call parsec_prof_region_end("all")
end program
