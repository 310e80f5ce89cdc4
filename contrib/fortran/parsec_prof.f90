! Regions for Fortran 2003 and later. Compile this file with the program, and link -lparsec_prof.
! Trailing blanks are no part of a name. parsec_prof/region.h has the rules.
module parsec_prof
  use, intrinsic :: iso_c_binding, only: c_char, c_int, c_size_t
  implicit none
  private
  public :: parsec_prof_region, parsec_prof_region_begin, parsec_prof_region_end
  public :: parsec_prof_pause, parsec_prof_resume

  ! Each takes a name, or the handle that parsec_prof_region() gave for one.
  interface parsec_prof_region_begin
    module procedure begin_name, begin_handle
  end interface
  interface parsec_prof_region_end
    module procedure end_name, end_handle
  end interface

  abstract interface
    integer(c_int) function takes_name(name, length) bind(c)
      import :: c_char, c_int, c_size_t
      character(kind=c_char), intent(in) :: name(*)
      integer(c_size_t), value :: length
    end function
    integer(c_int) function takes_handle(region) bind(c)
      import :: c_int
      integer(c_int), value :: region
    end function
    integer(c_int) function takes_nothing() bind(c)
      import :: c_int
    end function
  end interface

  procedure(takes_name), bind(c, name="parsec_prof_region_find") :: c_find
  procedure(takes_name), bind(c, name="parsec_prof_region_push_name") :: c_push_name
  procedure(takes_name), bind(c, name="parsec_prof_region_pop_name") :: c_pop_name
  procedure(takes_handle), bind(c, name="parsec_prof_region_push") :: c_push
  procedure(takes_handle), bind(c, name="parsec_prof_region_pop") :: c_pop
  procedure(takes_nothing), bind(c, name="parsec_prof_pause") :: c_pause
  procedure(takes_nothing), bind(c, name="parsec_prof_resume") :: c_resume

contains

  ! len_trim() is a call into the run-time library, which a literal does not need.
  pure integer(c_size_t) function length_of(name)
    character(len=*), intent(in) :: name
    length_of = len(name, c_size_t)
    if (length_of == 0) return
    if (iachar(name(length_of:length_of)) == iachar(" ")) length_of = len_trim(name, c_size_t)
  end function

  integer(c_int) function parsec_prof_region(name)
    character(len=*), intent(in) :: name
    parsec_prof_region = c_find(name, length_of(name))
  end function

  subroutine begin_name(name)
    character(len=*), intent(in) :: name
    integer(c_int) :: status
    status = c_push_name(name, length_of(name))
  end subroutine

  subroutine end_name(name)
    character(len=*), intent(in) :: name
    integer(c_int) :: status
    status = c_pop_name(name, length_of(name))
  end subroutine

  subroutine begin_handle(region)
    integer(c_int), intent(in) :: region
    integer(c_int) :: status
    status = c_push(region)
  end subroutine

  subroutine end_handle(region)
    integer(c_int), intent(in) :: region
    integer(c_int) :: status
    status = c_pop(region)
  end subroutine

  subroutine parsec_prof_pause()
    integer(c_int) :: status
    status = c_pause()
  end subroutine

  subroutine parsec_prof_resume()
    integer(c_int) :: status
    status = c_resume()
  end subroutine

end module
